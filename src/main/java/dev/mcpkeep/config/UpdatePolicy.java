package dev.mcpkeep.config;

import org.jspecify.annotations.Nullable;

/**
 * The {@code update} key.
 *
 * @param range the versions allowed; null for the same major
 * @param manifest the HTTPS manifest of a binary; null for an npm or Python package
 */
public record UpdatePolicy(
        Mode mode,
        @Nullable String range,
        long minAgeMs,
        long intervalMs,
        @Nullable String manifest) {
    public enum Mode {
        AUTO,
        NOTIFY
    }
}
