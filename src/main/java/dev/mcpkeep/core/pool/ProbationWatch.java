package dev.mcpkeep.core.pool;

import dev.mcpkeep.core.port.Alarm;
import dev.mcpkeep.core.upstream.Conversation;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Times a probation, and pings the new processes meanwhile: a call may wait far longer than the probation lasts, so calls
 * alone would show a freeze too late.
 */
final class ProbationWatch {
    static final long PING_EVERY_MS = 5000;

    /** Generous, because a server with one thread answers no ping while a tool computes. */
    private static final long LEAST_SILENCE_MS = 10_000;

    private static final long MOST_SILENCE_MS = 30_000;

    private final Server server;
    private final Consumer<String> onFrozen;
    private final Alarm end;
    private final Alarm pulse;
    private final Set<Instance> pinged = new HashSet<>();
    private long silenceMs;

    ProbationWatch(Server server, Runnable onPassed, Consumer<String> onFrozen) {
        this.server = server;
        this.onFrozen = onFrozen;
        this.end = new Alarm(server.clock, onPassed);
        this.pulse = new Alarm(server.clock, this::ping);
    }

    void start(long lengthMs) {
        cancel();
        silenceMs = Math.clamp(lengthMs / 2, LEAST_SILENCE_MS, MOST_SILENCE_MS);
        end.in(lengthMs);
        pulse.in(PING_EVERY_MS);
    }

    void cancel() {
        end.cancel();
        pulse.cancel();
        pinged.clear();
    }

    private void ping() {
        pulse.in(PING_EVERY_MS);
        pinged.removeIf(instance -> instance.role == Instance.Role.RETIRED);
        long limitMs = silenceMs;
        for (Instance instance : server.instances.all()) {
            Conversation conversation = instance.upstream.conversation();
            boolean serves = instance.generation == server.rollouts.live() && instance.role == Instance.Role.SERVING;
            if (serves && conversation != null && instance.upstream.isReady() && pinged.add(instance)) {
                conversation.ping(limitMs, () -> pinged.remove(instance), () -> {
                    if (pinged.remove(instance)) {
                        onFrozen.accept("froze: it did not answer a ping for " + limitMs / 1000 + " s");
                    }
                });
            }
        }
    }
}
