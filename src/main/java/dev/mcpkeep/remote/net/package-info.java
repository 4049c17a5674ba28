/**
 * The HTTP/1.1 client for everything beyond the daemon: pooling, TLS, proxies and redirects. It knows nothing of MCP.
 * It exists because callers must know whether a failed request was sent, and which addresses a name led to.
 */
@NullMarked
package dev.mcpkeep.remote.net;

import org.jspecify.annotations.NullMarked;
