/** Builds the daemon's parts, joins them, and starts and stops them in order. It may touch every package but {@code cli}. */
@NullMarked
package dev.mcpkeep.daemon;

import org.jspecify.annotations.NullMarked;
