package dev.mcpkeep.observe;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Tallies by name. Clients choose the names, so their number and length are bounded. */
final class Tallies {
    /** The name under which all those past the limit are counted. */
    static final String OTHER = "(other)";

    private final Map<String, Tally> byName = new LinkedHashMap<>();
    private final int limit;

    Tallies(int limit) {
        this.limit = limit;
    }

    Tally of(String name) {
        Tally known = byName.get(name);
        return known != null ? known : byName.computeIfAbsent(byName.size() < limit ? name : OTHER, _ -> new Tally());
    }

    Map<String, Tally> all() {
        return Collections.unmodifiableMap(byName);
    }
}
