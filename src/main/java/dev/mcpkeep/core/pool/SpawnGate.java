package dev.mcpkeep.core.pool;

import dev.mcpkeep.config.Tuning;
import dev.mcpkeep.core.port.Alarm;
import dev.mcpkeep.core.port.Clock;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.Set;

/** Lets only a few package runners start at once: they fight over one cache, and all become slow. */
public final class SpawnGate {
    static final long LONGEST_STAY_MS = 30_000;

    private final Clock clock;
    private final Tuning tuning;
    private final Set<Pass> inside = new HashSet<>();
    private final SequencedSet<Pass> waiting = new LinkedHashSet<>();

    SpawnGate(Clock clock, Tuning tuning) {
        this.clock = clock;
        this.tuning = tuning;
    }

    /** One start's place. It spawns when there is room, or when it has waited long enough. */
    final class Pass {
        private final Runnable spawn;
        private final Alarm limit = new Alarm(clock, this::onLimit);

        Pass(Runnable spawn) {
            this.spawn = spawn;
        }

        void join() {
            if (tuning.maxConcurrentSpawns() == 0) {
                spawn.run();
            } else {
                waiting.add(this);
                limit.in(tuning.spawnGateWaitMs());
                admit();
            }
        }

        void leave() {
            limit.cancel();
            waiting.remove(this);
            if (inside.remove(this)) {
                admit();
            }
        }

        private void onLimit() {
            if (waiting.remove(this)) {
                spawn.run();
            } else {
                leave();
            }
        }
    }

    private void admit() {
        while (!waiting.isEmpty() && inside.size() < tuning.maxConcurrentSpawns()) {
            Pass next = waiting.removeFirst();
            inside.add(next);
            next.limit.in(LONGEST_STAY_MS);
            next.spawn.run();
        }
    }
}
