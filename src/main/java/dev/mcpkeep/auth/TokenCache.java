package dev.mcpkeep.auth;

import dev.mcpkeep.auth.CredentialStatus.State;
import dev.mcpkeep.auth.TokenSource.Issued;
import dev.mcpkeep.core.port.Clock;
import dev.mcpkeep.remote.Credential.Token;
import dev.mcpkeep.remote.CredentialFailure;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Keeps one source's token, with one fetch at a time for all who wait. It goes by the date, which runs on in sleep. */
final class TokenCache {
    private static final long MARGIN_MS = 60_000;
    /** Tokens that live less than twice this, and less than the lead, are renewed only when needed. */
    private static final long SHORTEST_RENEWAL_MS = 5000;

    private final TokenSource source;
    private final Credentials owner;
    private final Clock clock;
    private final String server;
    private long maxAgeMs = TokenSource.NEVER;
    private @Nullable Token token;
    private long usableUntilEpochMs;
    private @Nullable String spent;
    private @Nullable CompletableFuture<Token> fetching;
    private Clock.@Nullable Timer renewal;
    private int resets;
    private boolean retired;
    private State state = State.NONE;
    private String detail = "";

    TokenCache(Credentials owner, String server, TokenSource source) {
        this.owner = owner;
        this.clock = owner.clock;
        this.server = server;
        this.source = source;
    }

    void keepAtMost(long ms) {
        maxAgeMs = ms;
    }

    CompletableFuture<Token> current() {
        return isUsable() ? CompletableFuture.completedFuture(token) : fetch();
    }

    private boolean isUsable() {
        return token != null && clock.epochMs() < usableUntilEpochMs;
    }

    /** Has no effect on a later token, which another call's refusal has brought already. */
    void drop(Token refused) {
        if (token == refused) {
            token = null;
            spent = refused.text();
            cancelRenewal();
        }
    }

    /** After a sign-in or sign-out. A fetch that is under way is done again for those who wait. */
    void reset() {
        resets++;
        token = null;
        spent = null;
        cancelRenewal();
        note(State.NONE, "");
    }

    /** Takes what a store holds, with no request made. */
    void prime(Callable<Issued> stored) {
        int before = resets;
        owner.surroundings.web().blocking(stored).whenComplete((issued, failure) -> {
            if (before == resets && state == State.NONE && fetching == null) {
                if (failure == null) {
                    keep(issued);
                } else {
                    failed(failure);
                }
            }
        });
    }

    /** Whoever still holds it can use it, but nothing is renewed unasked any more. */
    void retire() {
        retired = true;
        cancelRenewal();
    }

    /** Ends when no fetch is under way. */
    CompletableFuture<?> settled() {
        return fetching == null ? CompletableFuture.completedFuture(null) : fetching.handle((_, _) -> null);
    }

    private CompletableFuture<Token> fetch() {
        if (fetching != null) {
            return fetching;
        }
        CompletableFuture<Token> result = new CompletableFuture<>();
        fetching = result;
        int before = resets;
        String last = token == null ? spent : token.text();
        spent = null;
        owner.surroundings.web().blocking(() -> source.fetch(last)).whenComplete((issued, failure) -> {
            fetching = null;
            if (before != resets) {
                fetch().whenComplete((fresh, again) -> settle(result, fresh, again));
            } else if (failure == null) {
                result.complete(keep(issued));
            } else {
                failed(failure);
                result.completeExceptionally(failure);
            }
        });
        return result;
    }

    private static void settle(CompletableFuture<Token> result, @Nullable Token fresh, @Nullable Throwable failure) {
        if (failure == null) {
            result.complete(fresh);
        } else {
            result.completeExceptionally(failure);
        }
    }

    /** One that has expired already is sent for the calls that wait, as our clock may be wrong, and never again. */
    private Token keep(Issued issued) {
        owner.surroundings.secrets().addPassing(issued.text());
        long now = clock.epochMs();
        long leftMs = issued.expiresAtEpochMs() - now;
        long marginMs = issued.renewable() ? Math.clamp(leftMs / 10, 0, MARGIN_MS) : 0;
        long usableMs = Math.min(leftMs - marginMs, maxAgeMs);
        token = new Token(issued.text());
        usableUntilEpochMs = now + usableMs;
        note(State.OK, "");
        cancelRenewal();
        if (issued.renewable() && usableMs < TokenSource.NEVER / 2) {
            renewIn(usableMs > owner.leadMs ? usableMs - owner.leadMs : halfOf(usableMs));
        }
        return token;
    }

    private static long halfOf(long ms) {
        return ms / 2 < SHORTEST_RENEWAL_MS ? -1 : ms / 2;
    }

    private void failed(Throwable failure) {
        boolean signedOut = failure instanceof CredentialFailure known && known.needsSignIn();
        if (signedOut || !isUsable()) {
            token = null;
            cancelRenewal();
        } else {
            renewIn(halfOf(usableUntilEpochMs - clock.epochMs()));
        }
        note(signedOut ? State.SIGNED_OUT : State.FAILED, CredentialFailure.reasonOf(failure));
    }

    private void renewIn(long ms) {
        cancelRenewal();
        if (ms >= 0 && owner.leadMs > 0 && !retired) {
            renewal = clock.after(ms, this::fetch);
        }
    }

    private void cancelRenewal() {
        if (renewal != null) {
            renewal.cancel();
            renewal = null;
        }
    }

    void note(State newState, String problem) {
        String masked = owner.surroundings.secrets().mask(problem);
        if (!masked.isEmpty() && !masked.equals(detail)) {
            owner.surroundings.log().accept(server, masked);
        }
        state = newState;
        detail = masked;
        owner.whenChanged.run();
    }

    CredentialStatus status(String kind) {
        long leftMs = usableUntilEpochMs - clock.epochMs();
        return new CredentialStatus(
                kind, state, detail, isUsable() && leftMs < TokenSource.NEVER / 2 ? leftMs / 1000 : null);
    }
}
