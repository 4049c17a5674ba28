/**
 * Child processes: starting them, carrying messages over their pipes, measuring and ending their trees. The only
 * package that spawns servers or sends signals. Pipes are served on the event loop; all that can block runs off it.
 */
@NullMarked
package dev.mcpkeep.process;

import org.jspecify.annotations.NullMarked;
