package dev.mcpkeep.http;

import dev.mcpkeep.wire.ByteBudget;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A request's body while it arrives. A large one grows only as far as the budget has room. */
final class Body {
    static final byte[] EMPTY = new byte[0];

    private final long declaredBytes;
    private final int maxBytes;
    private final ByteBudget budget;
    private byte[] bytes = EMPTY;
    private int size;
    private ByteBudget.@Nullable Claim claim;
    private int claimedBytes;

    /** {@code declaredBytes} is negative for a chunked body. */
    Body(long declaredBytes, int maxBytes, ByteBudget budget) {
        this.declaredBytes = declaredBytes;
        this.maxBytes = maxBytes;
        this.budget = budget;
    }

    int maxBytes() {
        return maxBytes;
    }

    boolean fits(int more) {
        return Math.max(declaredBytes, (long) size + more) <= maxBytes;
    }

    /** Makes room for bytes that fit. If there is none yet, gives false and runs {@code whenRoom} later. */
    boolean reserve(int more, Runnable whenRoom) {
        int needed = size + more;
        if (needed <= bytes.length) {
            return true;
        }
        // A declared length is believed only once the client has sent enough to show that it means it.
        int capacity = (int) Math.min(declaredBytes < 0 ? maxBytes : declaredBytes, Math.max(needed, 2L * size));
        if (capacity > ByteBudget.SMALL_BYTES) {
            capacity = (int) Math.max(capacity, declaredBytes);
            if (claim == null) {
                claim = budget.claim();
            }
            if (!claim.mayGrow(whenRoom)) {
                return false;
            }
            claim.add(capacity - claimedBytes);
            claimedBytes = capacity;
        }
        bytes = Arrays.copyOf(bytes, capacity);
        return true;
    }

    void append(ByteBuf content) {
        int length = content.readableBytes();
        content.readBytes(bytes, size, length);
        size += length;
    }

    byte[] bytes() {
        if (size < bytes.length) {
            bytes = Arrays.copyOf(bytes, size);
        }
        return bytes;
    }

    /** Harmless when repeated. */
    void release() {
        bytes = EMPTY;
        size = 0;
        if (claim != null) {
            claim.release();
        }
    }
}
