/** JSON with comments and trailing commas, read with positions and edited in place. Touches no file. */
@NullMarked
package dev.mcpkeep.config.jsonc;

import org.jspecify.annotations.NullMarked;
