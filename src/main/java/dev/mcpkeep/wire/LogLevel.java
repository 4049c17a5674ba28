package dev.mcpkeep.wire;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The severities of {@code notifications/message}, most verbose first. */
public enum LogLevel {
    DEBUG,
    INFO,
    NOTICE,
    WARNING,
    ERROR,
    CRITICAL,
    ALERT,
    EMERGENCY;

    private static final LogLevel[] ALL = values();

    private final String word = name().toLowerCase(Locale.ROOT);

    public static @Nullable LogLevel of(@Nullable String word) {
        for (LogLevel level : ALL) {
            if (level.word.equals(word)) {
                return level;
            }
        }
        return null;
    }

    public String word() {
        return word;
    }

    /** Whether someone who asked for this level wants the message. One of an unknown level always passes. */
    public boolean admits(Message log) {
        LogLevel level = of(log.string(Field.LEVEL));
        return level == null || compareTo(level) <= 0;
    }

    /** The more verbose of two wishes, where null is no wish. */
    public static @Nullable LogLevel wider(@Nullable LogLevel one, @Nullable LogLevel other) {
        return one == null || (other != null && other.compareTo(one) < 0) ? other : one;
    }
}
