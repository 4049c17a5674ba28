/**
 * Finds what is wrong with a setup, and says what to do. It reads the config, the state folder and the editors' files,
 * changes nothing and starts no server. It blocks.
 */
@NullMarked
package dev.mcpkeep.doctor;

import org.jspecify.annotations.NullMarked;
