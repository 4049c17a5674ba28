package dev.mcpkeep.testing;

/** The three ways in which a client reaches the daemon over HTTP. */
public enum Transport {
    /** Streamable HTTP with a session. */
    STREAMABLE,
    /** The HTTP+SSE transport of 2024-11-05. */
    SSE,
    /** Revision 2026-07-28, which has no session. */
    MODERN
}
