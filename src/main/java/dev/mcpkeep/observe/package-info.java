/** What the daemon remembers of its own work: the log, call statistics and metrics. It writes only the log file. */
@NullMarked
package dev.mcpkeep.observe;

import org.jspecify.annotations.NullMarked;
