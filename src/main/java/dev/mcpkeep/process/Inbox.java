package dev.mcpkeep.process;

import dev.mcpkeep.wire.ByteBudget;
import dev.mcpkeep.wire.Envelope;
import dev.mcpkeep.wire.LineSplitter;
import dev.mcpkeep.wire.MalformedMessage;
import dev.mcpkeep.wire.Message;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Turns a child's stdout into messages. All else that it prints goes to the log. Event loop only. */
final class Inbox implements LineSplitter.Sink {
    private static final byte[] BYTE_ORDER_MARK = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

    interface Receiver {
        void message(Message message);

        /** The reply to this request has come, and cannot be used. */
        void unreadable(long request, String reason);

        /** The server's request with this id has come, and cannot be used. */
        void refuse(byte[] id, String reason);
    }

    private final int maxMessageBytes;
    private final Receiver receiver;
    private final OutputLog log;
    private final Share share;
    private @Nullable LineSplitter splitter;
    private Envelope oversized = new Envelope();
    private long claimedBytes;

    Inbox(int maxMessageBytes, Receiver receiver, OutputLog log, Share share) {
        this.maxMessageBytes = maxMessageBytes;
        this.receiver = receiver;
        this.log = log;
        this.share = share;
        this.splitter = new LineSplitter(maxMessageBytes, this);
    }

    /** Gives whether a large message is being gathered. */
    boolean feed(ByteBuffer bytes) {
        if (splitter != null) {
            splitter.feed(bytes);
        }
        long held = splitter == null ? 0 : splitter.heldBytes();
        claim(held > ByteBudget.SMALL_BYTES ? held : 0);
        return claimedBytes > 0;
    }

    private void claim(long bytes) {
        long difference = bytes - claimedBytes;
        claimedBytes = bytes;
        if (difference > 0) {
            share.moved();
        }
        share.change(difference);
    }

    /** Ends the stream. A last message counts even without its line feed. */
    void finish() {
        LineSplitter last = splitter;
        splitter = null;
        if (last != null) {
            last.endLine();
        }
        claim(0);
    }

    /** Frees the unfinished line, and ignores all that follows. */
    void discard() {
        splitter = null;
        claim(0);
    }

    @Override
    public void line(byte[] line) {
        int marked = BYTE_ORDER_MARK.length;
        if (line[0] == BYTE_ORDER_MARK[0]
                && Arrays.equals(line, 0, Math.min(marked, line.length), BYTE_ORDER_MARK, 0, marked)) {
            if (line.length > marked) {
                line(Arrays.copyOfRange(line, marked, line.length));
            }
            return;
        }
        try {
            if (Message.isBatch(line)) {
                Message.parseBatch(line).forEach(receiver::message);
            } else {
                receiver.message(Message.parse(line));
            }
        } catch (MalformedMessage e) {
            if (!reject(Envelope.of(line), "is not valid (" + e.reason() + "); this is a fault of the server")) {
                log.write("stdout: ", line);
            }
        }
    }

    @Override
    public void excess(ByteBuffer piece) {
        oversized.feed(piece);
    }

    @Override
    public void excessEnded() {
        Envelope envelope = oversized;
        oversized = new Envelope();
        String problem = "is larger than " + maxMessageBytes + " bytes; ask for less, or raise \"maxMessageBytes\"";
        if (!reject(envelope, problem)) {
            log.write("dropped a line on stdout that " + problem);
        }
    }

    /** Tells whoever would otherwise wait for this line, if that can be known. */
    private boolean reject(Envelope envelope, String problem) {
        OptionalLong request = envelope.answers();
        byte[] id = envelope.asks();
        // A line that the child's end cut short is explained by that end.
        if (splitter == null || (request.isEmpty() && id == null)) {
            return false;
        }
        String reason = "the server's " + (id == null ? "reply " : "request ") + problem;
        log.write(reason);
        if (id == null) {
            receiver.unreadable(request.orElseThrow(), reason);
        } else {
            receiver.refuse(id, reason);
        }
        return true;
    }
}
