package dev.mcpkeep.store;

import dev.mcpkeep.core.port.Clock;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** An event loop, a worker and a clock that move only when a test says so. */
public final class Stepped implements Clock {
    public final Queue<Runnable> loop = new ConcurrentLinkedQueue<>();
    public final Queue<Runnable> worker = new ArrayDeque<>();

    private final Map<Runnable, Long> timers = new LinkedHashMap<>();
    private long nowMs;

    @Override
    public long nanos() {
        return nowMs * 1_000_000;
    }

    @Override
    public long epochMs() {
        return nowMs;
    }

    @Override
    public Timer after(long delayMs, Runnable task) {
        timers.put(task, nowMs + delayMs);
        return () -> timers.remove(task);
    }

    /** Runs the timers that fall due, and no other work. */
    public void advance(long ms) {
        nowMs += ms;
        for (Runnable task : List.copyOf(timers.keySet())) {
            if (timers.getOrDefault(task, Long.MAX_VALUE) <= nowMs) {
                timers.remove(task);
                task.run();
            }
        }
    }

    /** Runs the loop and the worker until both are idle. */
    public void settle() {
        while (!loop.isEmpty() || !worker.isEmpty()) {
            (loop.isEmpty() ? worker : loop).remove().run();
        }
    }

    public int timers() {
        return timers.size();
    }
}
