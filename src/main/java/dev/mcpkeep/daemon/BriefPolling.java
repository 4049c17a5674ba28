package dev.mcpkeep.daemon;

import io.netty.channel.SelectStrategy;
import io.netty.util.IntSupplier;
import java.util.function.LongSupplier;

/**
 * Keeps the loop awake for a moment while events follow each other closely, since waking a sleeping core takes longer
 * than relaying a call. One slow event ends that, so an idle daemon and slow servers cost nothing.
 */
final class BriefPolling implements SelectStrategy {
    private static final long POLL_NANOS = 100_000;

    /** Longer than a poll, as it includes the waking and the work that followed. */
    private static final long SHORT_SLEEP_NANOS = 250_000;

    /** A poll this long gave its core to another busy program. A sleeper would have been preferred, so we sleep. */
    private static final long OVERTAKEN_NANOS = 1_000_000;

    private static final long REST_NANOS = 200_000_000;

    private final LongSupplier nanos;
    private long overtakenAtNanos;
    private boolean slept = true;
    private long sleptAtNanos;

    BriefPolling(LongSupplier nanos) {
        this.nanos = nanos;
        this.overtakenAtNanos = nanos.getAsLong();
    }

    @Override
    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
    public int calculateStrategy(IntSupplier readyNow, boolean hasTasks) throws Exception {
        if (hasTasks) {
            return readyNow.get();
        }
        long start = nanos.getAsLong();
        boolean worthPolling =
                (!slept || start - sleptAtNanos < SHORT_SLEEP_NANOS) && start - overtakenAtNanos > REST_NANOS;
        for (long now = start; worthPolling && now - start < POLL_NANOS; ) {
            // Whoever is to answer may need this very core.
            Thread.yield();
            now = nanos.getAsLong();
            if (now - start > OVERTAKEN_NANOS) {
                overtakenAtNanos = now;
            }
            int ready = readyNow.get();
            if (ready > 0) {
                slept = false;
                return ready;
            }
        }
        slept = true;
        sleptAtNanos = start;
        return SELECT;
    }
}
