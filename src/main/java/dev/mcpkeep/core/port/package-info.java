/** The interfaces through which the core reaches time, servers, storage and observers. All run on the event loop. */
@NullMarked
package dev.mcpkeep.core.port;

import org.jspecify.annotations.NullMarked;
