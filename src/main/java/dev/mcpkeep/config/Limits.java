package dev.mcpkeep.config;

import org.jspecify.annotations.Nullable;

/**
 * One server's timeouts and bounds. A time or count that is switched off holds {@link #NONE}.
 *
 * @param maxSessions {@code maxSessions}, or its default from the environment
 * @param sharedMaxSessions applies beside {@code maxSessions} in shared mode
 * @param maxQueueBytes {@code sharedMaxBufferBytes}
 * @param drainTimeoutMs {@code sharedDrainTimeoutMs}; null if unset
 * @param firstBackOffMs {@code sharedRetryDelayMs}
 * @param resend false for {@code "retry": "never"}
 */
public record Limits(
        long timeoutMs,
        long startupTimeoutMs,
        int maxMessageBytes,
        long maxOutputBytes,
        long maxSessions,
        long sharedMaxSessions,
        long maxConcurrency,
        long maxQueue,
        long maxQueueBytes,
        long waitTimeoutMs,
        @Nullable Long drainTimeoutMs,
        long firstBackOffMs,
        boolean resend) {
    /** No limit. Small enough to add to a time without overflow; larger settings are cut down to it. */
    public static final long NONE = Long.MAX_VALUE / 4;
}
