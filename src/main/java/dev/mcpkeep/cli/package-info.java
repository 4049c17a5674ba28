/** The commands: thin clients of the daemon's HTTP API and of the packages below. Nothing imports this package. */
@NullMarked
package dev.mcpkeep.cli;

import org.jspecify.annotations.NullMarked;
