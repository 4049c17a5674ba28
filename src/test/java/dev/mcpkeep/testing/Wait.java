package dev.mcpkeep.testing;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Waiting with the patience that a loaded machine needs. */
public final class Wait {
    /** A shorter one, by the system property, makes a failing test fail sooner. */
    public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("mcpkeep.patienceSeconds", 120));

    private Wait() {}

    public static ConditionFactory patiently() {
        return Awaitility.await()
                .atMost(PATIENCE)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(25));
    }

    public static void until(String what, Callable<Boolean> condition) {
        patiently().alias(what).until(condition);
    }

    /** Repeats the assertions until they hold. */
    public static void untilAsserted(org.awaitility.core.ThrowingRunnable assertions) {
        patiently().untilAsserted(assertions);
    }

    public static <T> T of(String what, CompletableFuture<T> future) {
        try {
            return future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw new AssertionError(what + " failed: " + e.getCause(), e.getCause());
        } catch (TimeoutException e) {
            throw new AssertionError(what + " did not come in " + PATIENCE.toSeconds() + " s", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("interrupted while waiting for " + what, e);
        }
    }
}
