package dev.mcpkeep.auth;

import static java.util.Objects.requireNonNullElse;

import dev.mcpkeep.remote.CredentialFailure;
import org.jspecify.annotations.Nullable;

/**
 * A token from the config or the environment.
 *
 * @param name how the user knows it
 */
record FixedSource(String name, @Nullable String value) implements TokenSource {
    @Override
    public Issued fetch(@Nullable String spent) throws CredentialFailure {
        String token = requireNonNullElse(value, "").strip();
        if (!TokenSource.isSendable(token)) {
            String problem = value == null ? "is not set" : token.isEmpty() ? "is empty" : "is not one line of ASCII";
            throw new CredentialFailure(name + " " + problem + "; set it to the token where the daemon starts");
        }
        return new Issued(token, TokenSource.expiryOf(token), false);
    }

    @Override
    public String toString() {
        return name;
    }
}
