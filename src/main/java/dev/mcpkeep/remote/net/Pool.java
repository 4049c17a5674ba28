package dev.mcpkeep.remote.net;

import io.netty.util.concurrent.Future;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The connections that wait for another request. A request that meets the server's own close is lost, so we close first. */
final class Pool {
    private static final long IDLE_MS = 30_000;
    private static final long MARGIN_MS = 1000;
    private static final int MAX_IDLE_PER_ORIGIN = 64;
    private static final int MAX_ORIGINS = 256;
    private static final Pattern HINT = Pattern.compile("timeout=([0-9]{1,6})");

    record Key(Origin origin, @Nullable String caFile) {}

    /** @param sinceEpochMs by the wall clock, which unlike the timer runs on while the machine sleeps */
    private record Idle(Connection connection, long sinceEpochMs, long limitMs, Future<?> timer) {
        long ageMs() {
            return Math.abs(System.currentTimeMillis() - sinceEpochMs);
        }

        void close() {
            timer.cancel(false);
            connection.close();
        }
    }

    private final Web web;
    private final Map<Key, Deque<Idle>> idle = new HashMap<>();
    /** For servers that were seen to close idle connections without saying when they would. */
    private final Map<Key, Long> learnedLimitsMs = new HashMap<>();

    Pool(Web web) {
        this.web = web;
    }

    @Nullable
    Connection take(Key key, Zone reach) {
        Deque<Idle> waiting = idle.get(key);
        if (waiting == null) {
            return null;
        }
        Idle newest = waiting.getLast();
        Connection connection = newest.connection();
        if (!reach.reaches(connection.zone)) {
            return null;
        }
        long ageMs = newest.ageMs();
        remove(connection);
        if (connection.isOpen() && ageMs < newest.limitMs() && (ageMs < MARGIN_MS || connection.stillHasItsAddress())) {
            return connection;
        }
        connection.close();
        return take(key, reach);
    }

    /** @param keepAlive the answer's {@code Keep-Alive} header */
    void put(Connection connection, @Nullable String keepAlive) {
        long limitMs = learnedLimitsMs.getOrDefault(connection.key, IDLE_MS);
        Matcher hint = keepAlive == null ? null : HINT.matcher(keepAlive);
        if (hint != null && hint.find()) {
            limitMs = Math.clamp(Long.parseLong(hint.group(1)) * 1000 - MARGIN_MS, 0, IDLE_MS);
        }
        Future<?> timer = web.after(limitMs, () -> {
            remove(connection);
            connection.close();
        });
        Deque<Idle> waiting = idle.computeIfAbsent(connection.key, _ -> new ArrayDeque<>());
        waiting.addLast(new Idle(connection, System.currentTimeMillis(), limitMs, timer));
        if (waiting.size() > MAX_IDLE_PER_ORIGIN) {
            waiting.removeFirst().close();
        }
    }

    void closed(Connection connection) {
        Idle entry = remove(connection);
        if (entry != null && entry.ageMs() > MARGIN_MS * 3 / 2 && entry.ageMs() < IDLE_MS) {
            if (learnedLimitsMs.size() >= MAX_ORIGINS) {
                learnedLimitsMs.clear();
            }
            learnedLimitsMs.put(connection.key, entry.ageMs() - MARGIN_MS);
        }
    }

    /** What broke one connection has probably broken its fellows. */
    void clear(Key key) {
        Deque<Idle> waiting = idle.remove(key);
        if (waiting != null) {
            waiting.forEach(Idle::close);
        }
    }

    void clear() {
        List.copyOf(idle.keySet()).forEach(this::clear);
    }

    private @Nullable Idle remove(Connection connection) {
        Deque<Idle> waiting = idle.get(connection.key);
        if (waiting == null) {
            return null;
        }
        for (Iterator<Idle> newestFirst = waiting.descendingIterator(); newestFirst.hasNext(); ) {
            Idle entry = newestFirst.next();
            if (entry.connection() == connection) {
                newestFirst.remove();
                entry.timer().cancel(false);
                if (waiting.isEmpty()) {
                    idle.remove(connection.key);
                }
                return entry;
            }
        }
        return null;
    }
}
