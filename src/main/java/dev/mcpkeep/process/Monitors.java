package dev.mcpkeep.process;

/** For this package's own threads, which nothing interrupts and which check their state after every wait. */
final class Monitors {
    private Monitors() {}

    @SuppressWarnings("WaitNotInLoop")
    static void await(Object held, long atMostMs) {
        try {
            held.wait(Math.max(1, atMostMs));
        } catch (InterruptedException early) {
            // The same as any early wake-up.
        }
    }

    static long nowMs() {
        return System.nanoTime() / 1_000_000;
    }
}
