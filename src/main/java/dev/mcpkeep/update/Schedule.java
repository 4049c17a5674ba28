package dev.mcpkeep.update;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** When to check next. The jitter keeps many machines, and many servers on one, from asking together. */
final class Schedule {
    private static final long MAX_JITTER_MS = TimeUnit.MINUTES.toMillis(10);
    private static final long FIRST_BACK_OFF_MS = TimeUnit.MINUTES.toMillis(15);
    private static final long LAST_BACK_OFF_MS = TimeUnit.HOURS.toMillis(6);

    private Schedule() {}

    /** @param failures how many checks in a row have failed */
    static long delayMs(long intervalMs, int failures) {
        long baseMs = failures == 0
                ? intervalMs
                : Math.min(LAST_BACK_OFF_MS, Math.min(intervalMs, FIRST_BACK_OFF_MS) << Math.min(failures - 1, 30));
        return baseMs + ThreadLocalRandom.current().nextLong(Math.min(MAX_JITTER_MS, intervalMs / 6) + 1);
    }

    /** A time further ahead than any delay was set by a clock that has since been put back. */
    static boolean isPlausible(long nextCheckMs, long nowMs, long intervalMs) {
        return nextCheckMs - nowMs <= Math.max(intervalMs, LAST_BACK_OFF_MS) + MAX_JITTER_MS;
    }
}
