package dev.mcpkeep.auth;

import org.jspecify.annotations.Nullable;

/**
 * A credential as status shows it.
 *
 * @param source {@code command}, {@code env}, {@code static}, {@code oauth}, {@code headers} or {@code editor}
 * @param expiresInSec how long the token in hand will be used; null if there is none, or it has no end
 */
public record CredentialStatus(
        String source, State state, String detail, @Nullable Long expiresInSec) {
    public enum State {
        OK,
        /** None has been needed yet. */
        NONE,
        SIGNED_OUT,
        FAILED
    }
}
