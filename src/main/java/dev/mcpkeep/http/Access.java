package dev.mcpkeep.http;

/** What a route asks of a request, beyond the Host and Origin checks that every route has. */
public enum Access {
    /** Nothing. The reply must hold no secret. */
    OPEN,
    /** The daemon's token. */
    TOKEN,
    /** The nonce, and a loopback Host. */
    ADMIN
}
