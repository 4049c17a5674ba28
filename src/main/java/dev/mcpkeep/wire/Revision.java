package dev.mcpkeep.wire;

import org.jspecify.annotations.Nullable;

/** A published revision of MCP, oldest first. */
public enum Revision {
    V2024_11_05("2024-11-05"),
    V2025_03_26("2025-03-26"),
    V2025_06_18("2025-06-18"),
    V2025_11_25("2025-11-25"),
    V2026_07_28("2026-07-28");

    public static final Revision LATEST_LEGACY = V2025_11_25;
    public static final Revision MODERN = V2026_07_28;

    private static final Revision[] ALL = values();

    private final String date;

    Revision(String date) {
        this.date = date;
    }

    public static @Nullable Revision of(@Nullable String date) {
        for (Revision revision : ALL) {
            if (revision.date.equals(date)) {
                return revision;
            }
        }
        return null;
    }

    public String date() {
        return date;
    }

    public Era era() {
        return this == MODERN ? Era.MODERN : Era.LEGACY;
    }

    public boolean isBefore(Revision other) {
        return compareTo(other) < 0;
    }
}
