package dev.mcpkeep.core.client;

import dev.mcpkeep.wire.Message;
import dev.mcpkeep.wire.Revision;

/** A legacy client's conversation with one server. */
public interface Session {
    String id();

    /** The revision agreed on; the latest legacy one before {@code initialize}. */
    Revision revision();

    /** A request, {@code initialize} included. A broken connection does not cancel it. */
    void request(Caller caller, Message request, Exchange exchange);

    /** A notification, or the answer to a question. */
    void receive(Message message);

    /** The editor's own credential for a remote server, when it comes with no request. It is never stored. */
    void present(String credential);

    /** Sets the stream for messages that belong to no call. An earlier one is ended. */
    void attach(Outlet stream);

    void detach(Outlet stream);

    /** Cancels the calls and lets go of the server, as an idle stop does. The session can still be used again. */
    void suspend();

    /** Ends the session for good. {@code whenSaved} runs once a restart would not bring it back. */
    void close(Runnable whenSaved);

    /** Sets the task that runs when the session ends, for whatever reason. */
    void onEnd(Runnable task);
}
