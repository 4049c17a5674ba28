package dev.mcpkeep.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.nimbusds.oauth2.sdk.AuthorizationRequest;
import com.nimbusds.oauth2.sdk.ResponseType;
import com.nimbusds.oauth2.sdk.Scope;
import com.nimbusds.oauth2.sdk.id.ClientID;
import com.nimbusds.oauth2.sdk.id.State;
import com.nimbusds.oauth2.sdk.pkce.CodeChallengeMethod;
import com.nimbusds.oauth2.sdk.pkce.CodeVerifier;
import com.nimbusds.openid.connect.sdk.Prompt;
import dev.mcpkeep.config.Auth;
import dev.mcpkeep.remote.CredentialFailure;
import dev.mcpkeep.remote.net.Url;
import dev.mcpkeep.remote.net.WebFailure;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.URI;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One sign-in through the browser, from the URL to open to the saved grant. Until it succeeds, the old grant stays. */
public final class SignIn {
    private static final long PATIENCE_MS = 600_000;
    private static final String OFFLINE = "offline_access";

    private final Account account;
    private final Discovery.Found found;

    private final URI redirect;
    private final Grant grant;
    private final State state = new State();
    private final CodeVerifier verifier = new CodeVerifier();
    private final String url;
    private final AtomicBoolean answered = new AtomicBoolean();
    private final CompletableFuture<Void> done = new CompletableFuture<>();

    /** It blocks. */
    public static SignIn begin(Account account) throws CredentialFailure {
        Discovery.Found found = account.discover();
        Url page = found.endpoint("authorization_endpoint");
        if (page == null || !found.list("code_challenge_methods_supported").contains("S256")) {
            throw new CredentialFailure("the issuer " + found.issuer().id()
                    + " offers no authorization_endpoint with PKCE (S256), so a sign-in would not be safe");
        }
        try {
            account.surroundings.web().checkReach(page, found.issuer().reach());
        } catch (WebFailure e) {
            throw new CredentialFailure(e.reason());
        }
        GrantFile.Content content = account.file.locked(account.file::read);
        Grant.Client registered = registeredAt(found, content.grant());
        Callback callback = listen(account, registered);
        try {
            return new SignIn(account, found, page, content, registered, callback);
        } catch (CredentialFailure | RuntimeException e) {
            callback.close();
            throw e;
        }
    }

    /** A registration whose grant has ended may have been forgotten, of which only the browser would be told. */
    private static Grant.@Nullable Client registeredAt(Discovery.Found found, @Nullable Grant earlier) {
        boolean stands = earlier != null
                && earlier.tokens() != null
                && earlier.client().registeredPort() != 0
                && earlier.issuer().id().equals(found.issuer().id());
        return stands ? requireNonNull(earlier).client() : null;
    }

    private static Callback listen(Account account, Grant.@Nullable Client registered) throws CredentialFailure {
        int fixed = account.auth.callbackPort();
        try {
            return new Callback(
                    account.surroundings.web().loop(),
                    fixed != 0 || registered == null ? fixed : registered.registeredPort());
        } catch (IOException e) {
            if (fixed == 0 && registered != null) {
                return listen(account, null);
            }
            throw new CredentialFailure("cannot listen for the browser on port " + fixed + " (" + e.getMessage()
                    + "); free it, or change auth.callbackPort");
        }
    }

    private SignIn(
            Account account,
            Discovery.Found found,
            Url page,
            GrantFile.Content content,
            Grant.@Nullable Client registered,
            Callback callback)
            throws CredentialFailure {
        this.account = account;
        this.found = found;

        this.redirect = callback.address();
        List<String> scopes = account.scopes(found, content);
        // Alone, it would take the place of the issuer's default scopes.
        if (!scopes.isEmpty() && found.list("scopes_supported").contains(OFFLINE)) {
            scopes = Account.union(scopes, List.of(OFFLINE));
        }
        this.grant = new Grant(found.issuer(), client(content.grant(), registered), found.resource(), scopes, null);
        this.url =
                page.text() + (page.query().isEmpty() ? "?" : "&") + request().toQueryString();
        Future<?> patience = account.surroundings
                .web()
                .after(PATIENCE_MS, () -> cancel("the browser did not come back within 10 minutes"));
        done.whenComplete((_, _) -> {
            patience.cancel(false);
            callback.close();
        });
        callback.onVisit(this::accept);
    }

    private Grant.Client client(@Nullable Grant earlier, Grant.@Nullable Client registered) throws CredentialFailure {
        Auth.OAuth auth = account.auth;
        if (auth.clientId() != null) {
            return account.configuredClient(found, earlier);
        }
        if (auth.clientMetadataUrl() != null
                && found.metadata()
                        .path("client_id_metadata_document_supported")
                        .asBoolean()) {
            return new Grant.Client(auth.clientMetadataUrl(), null, "none", 0);
        }
        if (registered != null && registered.registeredPort() == redirect.getPort()) {
            return registered;
        }
        String remedy = "; register a client there with the redirect URI http://127.0.0.1:<port>/callback,"
                + " then set auth.clientId and auth.callbackPort";
        Url endpoint = found.endpoint("registration_endpoint");
        if (endpoint == null) {
            throw new CredentialFailure(
                    "the issuer " + found.issuer().id() + " lets no client register itself" + remedy);
        }
        try {
            return account.issuer().register(found, endpoint, redirect);
        } catch (IssuerClient.Denied e) {
            throw new CredentialFailure("the registration failed: " + e.getMessage() + remedy);
        }
    }

    private AuthorizationRequest request() {
        AuthorizationRequest.Builder request = new AuthorizationRequest.Builder(
                        ResponseType.CODE, new ClientID(grant.client().id()))
                .redirectionURI(redirect)
                .state(state)
                .codeChallenge(verifier, CodeChallengeMethod.S256)
                .customParameter("resource", grant.resource());
        if (!grant.scopes().isEmpty()) {
            request.scope(Scope.parse(grant.scopes()));
        }
        if (grant.scopes().contains(OFFLINE)) {
            request.prompt(new Prompt(Prompt.Type.CONSENT));
        }
        return request.build();
    }

    /** What the user must open. */
    public String url() {
        return url;
    }

    /** Ends when the grant is saved, or with a {@link CredentialFailure}. */
    public CompletableFuture<Void> done() {
        return done;
    }

    public void cancel(String reason) {
        done.completeExceptionally(new CredentialFailure(reason));
    }

    /** Takes the address that the browser was sent to. One that is not of this sign-in fails alone, and ends nothing. */
    public CompletableFuture<?> accept(String address) {
        Map<String, String> answer = parameters(address);
        if (!MessageDigest.isEqual(
                answer.getOrDefault("state", "").getBytes(UTF_8),
                state.getValue().getBytes(UTF_8))) {
            return CompletableFuture.failedFuture(
                    new CredentialFailure("that address is not from this sign-in; it should start with " + redirect
                            + "? and hold its state"));
        }
        if (done.isDone() || answered.getAndSet(true)) {
            return done;
        }
        CompletableFuture<?> redeemed = account.surroundings.web().blocking(() -> redeem(answer));
        // A step later, so that the browser has its page before whoever waits for the end exits.
        redeemed.whenCompleteAsync(
                (_, failure) -> {
                    if (failure == null) {
                        done.complete(null);
                    } else {
                        done.completeExceptionally(failure);
                    }
                },
                account.surroundings.web().loop());
        return redeemed;
    }

    private static Map<String, String> parameters(String address) {
        Map<String, String> single = new HashMap<>();
        try {
            new QueryStringDecoder(address.strip())
                    .parameters()
                    .forEach((name, values) -> single.put(name, String.join(" ", values)));
        } catch (IllegalArgumentException badEscape) {
            single.clear();
        }
        return single;
    }

    private TokenSource.Issued redeem(Map<String, String> answer) throws CredentialFailure {
        String issuer = answer.get("iss");
        boolean promised = found.metadata()
                .path("authorization_response_iss_parameter_supported")
                .asBoolean();
        if (issuer == null ? promised : !issuer.equals(found.issuer().id())) {
            throw new CredentialFailure("the answer is not marked as coming from the issuer "
                    + found.issuer().id() + " (its \"iss\" is missing or differs), so it is not used");
        }
        String code = answer.getOrDefault("code", "");
        if (answer.containsKey("error") || code.isBlank()) {
            throw new CredentialFailure("the issuer refused the sign-in"
                    + account.issuer()
                            .quote(answer.getOrDefault("error", ""), answer.getOrDefault("error_description", ""))
                    + ("invalid_scope".equals(answer.get("error"))
                            ? "; check auth.scopes, and log out to forget earlier ones"
                            : ""));
        }
        try {
            Grant.Tokens tokens = account.issuer().redeem(grant, code, redirect, verifier);
            return account.file.locked(() -> account.save(grant, tokens, List.of()));
        } catch (IssuerClient.Denied e) {
            throw new CredentialFailure("the issuer gave no token: " + e.getMessage());
        }
    }
}
