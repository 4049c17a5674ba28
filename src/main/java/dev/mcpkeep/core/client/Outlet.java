package dev.mcpkeep.core.client;

/** A way to a client. Messages are one line of JSON each, and are never changed afterwards. */
public interface Outlet {
    void send(byte[] message);

    /** Nothing more will come. */
    void end();
}
