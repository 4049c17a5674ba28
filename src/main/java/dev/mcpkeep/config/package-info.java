/** {@code servers.json} and the {@code MCP_*} variables as immutable records. May use {@code wire} and read files. */
@NullMarked
package dev.mcpkeep.config;

import org.jspecify.annotations.NullMarked;
