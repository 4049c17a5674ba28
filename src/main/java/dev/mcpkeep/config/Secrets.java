package dev.mcpkeep.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/** The secret values known so far, and the masking of text that may hold them. Safe on any thread. */
public final class Secrets {
    public static final String MASK = "***";

    private static final int LIMIT = 4096;

    private final SequencedSet<String> known = new LinkedHashSet<>();
    private volatile List<String> longestFirst = List.of();

    public void add(String secret) {
        addAll(List.of(secret));
    }

    /** Past the limit, the value that was added longest ago is forgotten. */
    public synchronized void addAll(Collection<String> secrets) {
        boolean grew = false;
        for (String secret : secrets) {
            if (!secret.isEmpty()) {
                grew |= !known.contains(secret);
                known.addLast(secret);
            }
        }
        if (!grew) {
            return;
        }
        while (known.size() > LIMIT) {
            known.removeFirst();
        }
        longestFirst = known.stream()
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList();
    }

    public String mask(String text) {
        String masked = text;
        for (String secret : longestFirst) {
            masked = masked.replace(secret, MASK);
        }
        return masked;
    }
}
