package dev.mcpkeep.daemon;

import dev.mcpkeep.core.port.Clock;
import dev.mcpkeep.observe.Log;
import io.netty.channel.EventLoop;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The system's time, and timers on the event loop. */
final class LoopClock implements Clock {
    /** Longer delays would overflow in nanoseconds. */
    private static final long LONGEST_DELAY_MS = TimeUnit.DAYS.toMillis(36_500);

    /** Time services correct by less than this. */
    private static final long JUMP_MS = 60_000;

    private final AtomicLong dateAtOriginMs = new AtomicLong(System.currentTimeMillis());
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
        long date = System.currentTimeMillis();
        long known = dateAtOriginMs.get();
        long jumpMs = date - nowMs() - known;
        // Looking here, and not on a timer, costs an idle daemon nothing.
        if (Math.abs(jumpMs) > JUMP_MS && dateAtOriginMs.compareAndSet(known, known + jumpMs)) {
            log.write(
                    "the system clock has jumped " + Math.round(Math.abs(jumpMs) / 60_000.0) + " min "
                            + (jumpMs > 0 ? "ahead, or the machine slept" : "back")
                            + ". Serving goes on and timeouts are not affected; if the date is wrong, correct it, as stored sessions and tokens expire by it");
        }
        return date;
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
