/**
 * The front door: the HTTP server, its guard, the MCP transports, and the table of routes that features fill. It runs on
 * the event loop and may touch sockets, {@code core}, {@code config} and {@code wire}.
 */
@NullMarked
package dev.mcpkeep.http;

import org.jspecify.annotations.NullMarked;
