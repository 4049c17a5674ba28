package dev.mcpkeep.observe;

import dev.mcpkeep.core.port.Observer.Outcome;
import java.util.Arrays;

/** How the requests of one name ended. */
public final class Tally {
    private static final int OUTCOMES = Outcome.values().length;

    private final long[] counts = new long[OUTCOMES];

    void add(Outcome outcome) {
        counts[outcome.ordinal()]++;
    }

    public long count(Outcome outcome) {
        return counts[outcome.ordinal()];
    }

    public long total() {
        return Arrays.stream(counts).sum();
    }

    public long errors() {
        return total() - count(Outcome.OK) - count(Outcome.CANCELLED);
    }

    static boolean isError(Outcome outcome) {
        return outcome != Outcome.OK && outcome != Outcome.CANCELLED;
    }
}
