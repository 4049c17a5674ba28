package dev.mcpkeep.daemon;

import dev.mcpkeep.core.port.Clock;
import dev.mcpkeep.observe.Log;
import io.netty.channel.EventLoop;
import java.util.concurrent.TimeUnit;

/** The system's time, and timers on the event loop. */
final class LoopClock implements Clock {
    /** Longer delays would overflow in nanoseconds. */
    private static final long LONGEST_DELAY_MS = TimeUnit.DAYS.toMillis(36_500);

    private final long originNanos = System.nanoTime();
    private final EventLoop loop;
    private final Log log;

    LoopClock(EventLoop loop, Log log) {
        this.loop = loop;
        this.log = log;
    }

    @Override
    public long nanos() {
        return System.nanoTime() - originNanos;
    }

    @Override
    public long epochMs() {
        return System.currentTimeMillis();
    }

    @Override
    public Timer after(long delayMs, Runnable task) {
        java.util.concurrent.Future<?> scheduled =
                loop.schedule(() -> run(task), Math.clamp(delayMs, 0, LONGEST_DELAY_MS), TimeUnit.MILLISECONDS);
        return () -> scheduled.cancel(false);
    }

    /** The loop would keep a failure in a future that nobody reads. */
    private void run(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error fault) {
            log.error("a timer failed", fault);
        }
    }
}
