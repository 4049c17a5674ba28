/** A small stdio MCP server, served when there is no config. It runs as a child process and may touch only {@code wire}. */
@NullMarked
package dev.mcpkeep.demo;

import org.jspecify.annotations.NullMarked;
