package dev.mcpkeep.http;

/**
 * An open stream of server-sent events. Keep-alive comments are sent for it, a reader that falls too far behind is cut
 * off, and the daemon's stop ends it cleanly. Event loop only.
 */
public interface EventStream {
    /** Sends an unnamed event. {@code data} is one line, and is never changed afterwards. Does nothing once closed. */
    void send(byte[] data);

    /** False while earlier events wait for the reader, so that a sender can skip what a later event replaces. */
    boolean isWritable();

    /** Harmless when repeated. */
    void end();

    /** Sets the task that runs once, when the stream has ended for whatever reason; at once if it already has. */
    void onClose(Runnable task);
}
