package dev.mcpkeep.core.pool;

import org.jspecify.annotations.Nullable;

/** Where a server's live generation stands. */
sealed interface Standing {
    /** What takes its place if it fails now. */
    @Nullable
    Generation fallback();

    record Steady() implements Standing {
        @Override
        public @Nullable Generation fallback() {
            return null;
        }
    }

    /** It has not started yet. */
    record Trial(@Nullable Generation fallback) implements Standing {}

    record Probation(Generation fallback) implements Standing {}
}
