package dev.mcpkeep.daemon;

import dev.mcpkeep.core.port.Clock;
import dev.mcpkeep.wire.ByteBudget;

/** Gives back the heap that large messages left. The collector shrinks it only when it runs, which in an idle daemon is never. */
final class HeapTrim {
    private static final long CHECK_MS = 10_000;
    private static final long USUAL_BYTES = 96 << 20;

    /** The serial collector shrinks in steps, and takes the last at its fourth run in a row. */
    private static final int COLLECTIONS = 4;

    private final Runtime runtime = Runtime.getRuntime();
    private final Clock clock;
    private final ByteBudget budget;
    private long toleratedBytes = USUAL_BYTES;

    HeapTrim(Clock clock, ByteBudget budget) {
        this.clock = clock;
        this.budget = budget;
    }

    void start() {
        clock.after(CHECK_MS, this::check);
    }

    private void check() {
        if (runtime.totalMemory() > toleratedBytes && budget.usedBytes() == 0) {
            for (int run = 0; run < COLLECTIONS; run++) {
                runtime.gc();
            }
            // What is left is in use, so collecting again would only cost time.
            toleratedBytes = Math.max(USUAL_BYTES, 2 * runtime.totalMemory());
        }
        start();
    }
}
