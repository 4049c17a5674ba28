package dev.mcpkeep.daemon;

import dev.mcpkeep.core.port.Clock;
import dev.mcpkeep.http.HttpServer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * The orderly stop, as a row of steps on the event loop. Each step has a time limit, and one that fails or is overdue is
 * logged and left behind, so a stop always ends.
 */
final class Shutdown {
    private static final long CALL_GRACE_MS = 5000;
    private static final long SERVERS_MS = 20_000;
    private static final long FEATURE_MS = 10_000;
    private static final long STEP_MS = 3000;
    private static final long LAST_OUTPUT_MS = 2000;
    /** The longest that a new connection waits for one try at getting quiet. */
    private static final long PAUSE_MS = 1500;

    private static final long POLL_MS = 10;

    private record Step(String name, long limitMs, Consumer<Runnable> action) {}

    private final Parts parts;
    private final HttpServer http;
    private final List<Feature> features;
    private final Deque<Step> steps = new ArrayDeque<>();
    private Runnable whenDone = () -> {};
    private boolean hurried;

    Shutdown(Parts parts, HttpServer http, List<Feature> features) {
        this.parts = parts;
        this.http = http;
        this.features = features;
    }

    /** Refuses new connections at once. */
    void stop(Runnable done) {
        steps.add(new Step("the last calls", CALL_GRACE_MS + STEP_MS, next -> {
            http.closeSocket();
            http.drain();
            parts.gateway().whenQuiet(CALL_GRACE_MS, next);
        }));
        finish(done);
    }

    /** Leaves new connections waiting in the socket's queue, and idle ones unread, for the successor. */
    void handOver(long graceMs, Runnable done) {
        long deadlineMs = parts.clock().nowMs() + graceMs;
        steps.add(new Step("the last calls", graceMs + 2 * PAUSE_MS + STEP_MS, next -> {
            http.drain();
            tryForQuiet(deadlineMs, next);
        }));
        finish(done);
    }

    /** Gives up waiting for calls. */
    void hurry() {
        hurried = true;
    }

    /** Between tries connections are accepted again: a long call must not hold up others, or the answer it asked for. */
    private void tryForQuiet(long deadlineMs, Runnable next) {
        long pauseEndMs = parts.clock().nowMs() + PAUSE_MS;
        http.accept(false);
        until(() -> !http.isBusy() && !hasCalls(), PAUSE_MS, () -> {
            long nowMs = parts.clock().nowMs();
            if (nowMs < pauseEndMs || nowMs >= deadlineMs || hurried) {
                http.setIdleAside();
                next.run();
            } else {
                http.accept(true);
                parts.gateway().whenQuiet(Math.min(PAUSE_MS, deadlineMs - nowMs), () -> tryForQuiet(deadlineMs, next));
            }
        });
    }

    private boolean hasCalls() {
        return parts.gateway().status().stream()
                .anyMatch(server -> server.calls().running() + server.calls().queued() > 0);
    }

    private void finish(Runnable done) {
        whenDone = done;
        steps.add(new Step("the servers", SERVERS_MS, next -> {
            http.accept(false);
            parts.gateway().stop(next);
        }));
        for (Feature feature : features.reversed()) {
            steps.add(new Step(feature.getClass().getSimpleName(), FEATURE_MS, feature::stop));
        }
        steps.add(new Step("the connections", LAST_OUTPUT_MS + STEP_MS, next -> {
            http.finish();
            until(() -> !http.hasConnections(), LAST_OUTPUT_MS, () -> {
                http.cutOff();
                until(() -> !http.hasConnections(), STEP_MS, next);
            });
        }));
        steps.add(new Step("the saving of state", STEP_MS, parts.store()::flush));
        runNext();
    }

    private void runNext() {
        Step step = steps.poll();
        if (step == null) {
            whenDone.run();
            return;
        }
        CompletableFuture<Boolean> inTime = new CompletableFuture<>();
        Clock.Timer limit = parts.clock().after(step.limitMs(), () -> inTime.complete(false));
        inTime.thenAcceptAsync(
                finished -> {
                    limit.cancel();
                    if (!finished) {
                        parts.log().write("stopping: gave up waiting for " + step.name());
                    }
                    runNext();
                },
                parts.loop());
        try {
            step.action().accept(() -> inTime.complete(true));
        } catch (RuntimeException e) {
            parts.log().error("stopping: " + step.name() + " failed", e);
            inTime.complete(true);
        }
    }

    /** Looks no sooner than the next turn, by which time connections that were just accepted are known. */
    private void until(BooleanSupplier condition, long limitMs, Runnable then) {
        long endMs = parts.clock().nowMs() + limitMs;
        parts.clock().after(POLL_MS, () -> {
            long leftMs = endMs - parts.clock().nowMs();
            if (leftMs <= 0 || condition.getAsBoolean()) {
                then.run();
            } else {
                until(condition, leftMs, then);
            }
        });
    }
}
