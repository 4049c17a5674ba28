package dev.mcpkeep.core.client;

import dev.mcpkeep.config.Tuning;
import dev.mcpkeep.core.port.Alarm;
import dev.mcpkeep.core.port.Ports;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The stored sessions, with those of them that no client has come back for yet. */
final class SessionArchive {
    private static final String FOLDER = "sessions";
    private static final long RECENT_MS = 30 * 60_000;
    private static final long TIME_TO_RETURN_MS = 2 * 60_000;

    private final Ports ports;
    private final Tuning tuning;
    private final Alarm expiry;
    private final long startedAtMs;
    private final long startedAtEpochMs;
    private final Map<String, SessionRecord> unclaimed = new HashMap<>();

    SessionArchive(Ports ports, Tuning tuning) {
        this.ports = ports;
        this.tuning = tuning;
        this.expiry = new Alarm(ports.clock(), this::prune);
        this.startedAtMs = ports.clock().nowMs();
        this.startedAtEpochMs = ports.clock().epochMs();
        ports.store().load(FOLDER).forEach((id, document) -> {
            SessionRecord stored = tuning.resume() ? SessionRecord.read(document) : null;
            if (stored == null) {
                delete(id);
            } else {
                unclaimed.put(id, stored);
            }
        });
        prune();
    }

    @Nullable
    SessionRecord claim(String server, String id) {
        SessionRecord stored = unclaimed.get(id);
        return stored != null && stored.server().equals(server) && leftMs(stored) > 0 ? unclaimed.remove(id) : null;
    }

    /** For a session whose server has left the config, and may come back. */
    void shelve(String id, SessionRecord record) {
        if (tuning.resume()) {
            save(id, record);
            unclaimed.put(id, record);
            expiry.by(ports.clock().nowMs() + leftMs(record));
        }
    }

    void save(String id, SessionRecord record) {
        if (tuning.resume()) {
            ports.store().save(FOLDER, id, record.written());
        }
    }

    void delete(String id) {
        ports.store().delete(FOLDER, id);
    }

    int unclaimedCount(String server) {
        return (int) unclaimed.values().stream()
                .filter(stored -> stored.server().equals(server))
                .count();
    }

    /** The names of clients that were at work before this daemon started, and have had time to come back. */
    List<String> staleClients(String server) {
        if (ports.clock().nowMs() - startedAtMs < TIME_TO_RETURN_MS) {
            return List.of();
        }
        return unclaimed.values().stream()
                .filter(stored -> stored.server().equals(server)
                        && stored.activeAtEpochMs() <= startedAtEpochMs
                        && stored.activeAtEpochMs() > startedAtEpochMs - RECENT_MS)
                .map(stored -> stored.identity().name())
                .sorted()
                .toList();
    }

    private long leftMs(SessionRecord stored) {
        return Math.min(stored.activeAtEpochMs() - ports.clock().epochMs(), 0) + tuning.resumeTtlMs();
    }

    private void prune() {
        long soonestMs = Alarm.NEVER;
        for (Map.Entry<String, SessionRecord> entry : List.copyOf(unclaimed.entrySet())) {
            long leftMs = leftMs(entry.getValue());
            if (leftMs <= 0) {
                unclaimed.remove(entry.getKey());
                delete(entry.getKey());
            } else {
                soonestMs = Math.min(soonestMs, leftMs);
            }
        }
        expiry.in(soonestMs);
    }

    void end() {
        expiry.cancel();
    }
}
