/** The daemon as its clients meet it: through the launcher, over sockets, with real child processes. */
package dev.mcpkeep.serving;
