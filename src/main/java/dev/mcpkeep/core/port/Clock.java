package dev.mcpkeep.core.port;

/** Time and timers. */
public interface Clock {
    /** Never goes back, and is never negative. */
    long nanos();

    default long nowMs() {
        return nanos() / 1_000_000;
    }

    /** The date, for what is stored or shown. It can jump. */
    long epochMs();

    /** Runs a task on the event loop, never before this method has returned. */
    Timer after(long delayMs, Runnable task);

    interface Timer {
        void cancel();
    }
}
