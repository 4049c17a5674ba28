package dev.mcpkeep.core.client;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The way to a session for messages that have no stream of their own. */
final class Outbox {
    static final int MAX_HELD = 256;
    static final int MAX_HELD_BYTES = 1 << 20;

    private final Supplier<@Nullable Outlet> anyCall;
    private final Deque<byte[]> held = new ArrayDeque<>(0);
    private @Nullable Outlet stream;
    private int heldBytes;
    private boolean shut;

    Outbox(Supplier<@Nullable Outlet> anyCall) {
        this.anyCall = anyCall;
    }

    /** The first of: the preferred way, the session's stream, and the stream of any call. */
    @Nullable
    Outlet way(@Nullable Outlet preferred) {
        return shut ? null : preferred != null ? preferred : stream != null ? stream : anyCall.get();
    }

    /** With no way open, the newest messages wait for the session's stream. */
    void send(byte[] message, @Nullable Outlet preferred) {
        Outlet way = way(preferred);
        if (way != null) {
            way.send(message);
        } else if (held.isEmpty() || !Arrays.equals(held.getLast(), message)) {
            held.addLast(message);
            heldBytes += message.length;
            while (held.size() > MAX_HELD || heldBytes > MAX_HELD_BYTES) {
                heldBytes -= held.removeFirst().length;
            }
        }
    }

    /** Nothing may come before the answer to {@code initialize}. */
    void shut() {
        shut = true;
    }

    void open() {
        shut = false;
        flush();
    }

    void attach(@Nullable Outlet next) {
        Outlet old = stream;
        stream = next;
        if (old != null && old != next) {
            old.end();
        }
        flush();
    }

    boolean detach(Outlet gone) {
        boolean attached = stream == gone;
        if (attached) {
            stream = null;
        }
        return attached;
    }

    boolean hasStream() {
        return stream != null;
    }

    private void flush() {
        while (!shut && stream != null && !held.isEmpty()) {
            byte[] next = held.removeFirst();
            heldBytes -= next.length;
            stream.send(next);
        }
    }
}
