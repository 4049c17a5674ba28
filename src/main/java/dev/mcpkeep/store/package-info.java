/** Files that we write: the state folder, and safe saves of files that people own. May use {@code core.port} and below. */
@NullMarked
package dev.mcpkeep.store;

import org.jspecify.annotations.NullMarked;
