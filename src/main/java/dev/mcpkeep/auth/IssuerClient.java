package dev.mcpkeep.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.nimbusds.oauth2.sdk.AuthorizationCode;
import com.nimbusds.oauth2.sdk.AuthorizationCodeGrant;
import com.nimbusds.oauth2.sdk.AuthorizationGrant;
import com.nimbusds.oauth2.sdk.ClientCredentialsGrant;
import com.nimbusds.oauth2.sdk.GrantType;
import com.nimbusds.oauth2.sdk.ParseException;
import com.nimbusds.oauth2.sdk.RefreshTokenGrant;
import com.nimbusds.oauth2.sdk.ResponseType;
import com.nimbusds.oauth2.sdk.Scope;
import com.nimbusds.oauth2.sdk.TokenRequest;
import com.nimbusds.oauth2.sdk.TokenRevocationRequest;
import com.nimbusds.oauth2.sdk.auth.ClientAuthentication;
import com.nimbusds.oauth2.sdk.auth.ClientAuthenticationMethod;
import com.nimbusds.oauth2.sdk.auth.ClientSecretBasic;
import com.nimbusds.oauth2.sdk.auth.ClientSecretPost;
import com.nimbusds.oauth2.sdk.auth.Secret;
import com.nimbusds.oauth2.sdk.client.ClientMetadata;
import com.nimbusds.oauth2.sdk.client.ClientRegistrationRequest;
import com.nimbusds.oauth2.sdk.http.HTTPRequest;
import com.nimbusds.oauth2.sdk.id.ClientID;
import com.nimbusds.oauth2.sdk.pkce.CodeVerifier;
import com.nimbusds.oauth2.sdk.token.AccessToken;
import com.nimbusds.oauth2.sdk.token.BearerAccessToken;
import com.nimbusds.oauth2.sdk.token.RefreshToken;
import com.nimbusds.oauth2.sdk.util.JSONObjectUtils;
import dev.mcpkeep.config.Auth;
import dev.mcpkeep.remote.net.Page;
import dev.mcpkeep.remote.net.Url;
import dev.mcpkeep.remote.net.WebFailure;
import dev.mcpkeep.remote.net.WebRequest;
import dev.mcpkeep.remote.net.Zone;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The requests to an issuer. Nimbus words them; our own client sends them, so that its rules on addresses hold. It blocks. */
record IssuerClient(
        Surroundings surroundings,
        Auth.OAuth auth,
        @Nullable String caFile) {
    /** Nimbus wants an endpoint, which goes into no request's body. */
    private static final URI UNUSED = URI.create("https://issuer.invalid/");

    private static final int LONGEST_QUOTE = 200;

    /** The issuer's answer was no. */
    static final class Denied extends Exception {
        private static final long serialVersionUID = 1;

        /** Whether the grant or the client is gone for good, as against an outage or a passing fault. */
        final boolean isFinal;

        Denied(String reason, boolean isFinal) {
            super(reason, null, false, false);
            this.isFinal = isFinal;
        }
    }

    Grant.Tokens redeem(Grant grant, String code, URI redirect, CodeVerifier verifier) throws Denied {
        surroundings.secrets().addPassing(code);
        return tokens(grant, new AuthorizationCodeGrant(new AuthorizationCode(code), redirect, verifier), null);
    }

    Grant.Tokens refresh(Grant grant, String refreshToken) throws Denied {
        return tokens(grant, new RefreshTokenGrant(new RefreshToken(refreshToken)), refreshToken);
    }

    Grant.Tokens asClient(Grant grant) throws Denied {
        return tokens(grant, new ClientCredentialsGrant(), null);
    }

    private Grant.Tokens tokens(Grant grant, AuthorizationGrant proof, @Nullable String oldRefresh) throws Denied {
        ClientAuthentication client = authentication(grant.client());
        TokenRequest.Builder request = client != null
                ? new TokenRequest.Builder(UNUSED, client, proof)
                : new TokenRequest.Builder(UNUSED, new ClientID(grant.client().id()), proof);
        request.customParameter("resource", grant.resource());
        if (proof instanceof ClientCredentialsGrant && !grant.scopes().isEmpty()) {
            request.scope(Scope.parse(grant.scopes()));
        }
        long askedAt = System.currentTimeMillis();
        Page answer = post(
                grant.issuer().tokenEndpoint(),
                grant.issuer().reach(),
                request.build().toHTTPRequest());
        AccessToken access = accessToken(answer);
        long expiresAt = Math.min(
                TokenSource.expiryOf(access.getValue()),
                access.getLifetime() > 0
                        ? askedAt + Math.min(access.getLifetime(), Integer.MAX_VALUE) * 1000
                        : TokenSource.NEVER);
        String refresh = answer.json().path("refresh_token").asText("");
        return new Grant.Tokens(access.getValue(), expiresAt, refresh.isBlank() ? oldRefresh : refresh);
    }

    private static AccessToken accessToken(Page answer) throws Denied {
        try {
            // Issuers leave out the type, and spell absent members as null, more often than the standard allows.
            var members = JSONObjectUtils.parse(new String(answer.body(), UTF_8));
            members.values().removeIf(Objects::isNull);
            members.keySet().retainAll(Set.of("access_token", "token_type", "expires_in"));
            members.putIfAbsent("token_type", "Bearer");
            AccessToken token = BearerAccessToken.parse(members);
            if (TokenSource.isSendable(token.getValue())) {
                return token;
            }
        } catch (ParseException | IllegalArgumentException quotesTheAnswer) {
            // Reported below.
        }
        throw new Denied(answer.head() + " with no bearer token", false);
    }

    void revoke(Grant grant, Grant.Tokens tokens, Url endpoint) throws Denied {
        ClientAuthentication client = authentication(grant.client());
        var token =
                tokens.refresh() != null ? new RefreshToken(tokens.refresh()) : new BearerAccessToken(tokens.access());
        TokenRevocationRequest request = client != null
                ? new TokenRevocationRequest(UNUSED, client, token)
                : new TokenRevocationRequest(UNUSED, new ClientID(grant.client().id()), token);
        post(endpoint, grant.issuer().reach(), request.toHTTPRequest());
    }

    Grant.Client register(Discovery.Found found, Url endpoint, URI redirect) throws Denied {
        List<String> methods = found.list("token_endpoint_auth_methods_supported");
        String method = methods.isEmpty() || methods.contains("none") ? "none" : secretMethod(found);
        ClientMetadata metadata = new ClientMetadata();
        metadata.setName("mcpkeep");
        metadata.setRedirectionURI(redirect);
        metadata.setGrantTypes(Set.of(GrantType.AUTHORIZATION_CODE, GrantType.REFRESH_TOKEN));
        metadata.setResponseTypes(Set.of(ResponseType.CODE));
        metadata.setTokenEndpointAuthMethod(new ClientAuthenticationMethod(method));
        metadata.setCustomField("application_type", "native");
        Page answer = post(
                endpoint,
                found.issuer().reach(),
                new ClientRegistrationRequest(UNUSED, metadata, null).toHTTPRequest());
        JsonNode client = answer.json();
        if (client.path("client_id").asText("").isBlank()) {
            throw new Denied(answer.head() + " with no client_id", false);
        }
        String secret = client.path("client_secret").asText("");
        surroundings.secrets().addPassing(secret);
        return new Grant.Client(
                client.path("client_id").asText(),
                secret.isEmpty() ? null : secret,
                client.path("token_endpoint_auth_method").asText(secret.isEmpty() ? "none" : secretMethod(found)),
                redirect.getPort());
    }

    /** How an issuer wants a client's secret. */
    static String secretMethod(Discovery.Found found) {
        List<String> methods = found.list("token_endpoint_auth_methods_supported");
        return Stream.of("client_secret_basic", "client_secret_post", "none")
                .filter(methods::contains)
                .findFirst()
                .orElse("client_secret_basic");
    }

    private @Nullable ClientAuthentication authentication(Grant.Client client) {
        String secret = client.id().equals(auth.clientId()) ? auth.clientSecret() : client.secret();
        if (secret == null || (client.method().equals("none") && client.registeredPort() != 0)) {
            return null;
        }
        return client.method().equals("client_secret_basic")
                ? new ClientSecretBasic(new ClientID(client.id()), new Secret(secret))
                : new ClientSecretPost(new ClientID(client.id()), new Secret(secret));
    }

    private Page post(Url endpoint, Zone reach, HTTPRequest request) throws Denied {
        Map<String, String> headers = new LinkedHashMap<>();
        request.getHeaderMap().forEach((name, values) -> headers.put(name, String.join(", ", values)));
        headers.put("Accept", "application/json");
        if (request.getAuthorization() != null) {
            surroundings.secrets().addPassing(request.getAuthorization().substring("Basic ".length()));
        }
        byte[] body = request.getBody().getBytes(UTF_8);
        Page answer;
        try {
            answer = surroundings
                    .web()
                    .await(new WebRequest(
                            "POST",
                            endpoint,
                            Map.of(),
                            headers,
                            body,
                            WebRequest.Redirects.SAME_ORIGIN,
                            reach,
                            caFile));
        } catch (WebFailure e) {
            throw new Denied(e.reason(), false);
        }
        JsonNode json = answer.json();
        String error = json.path("error").asText("");
        if (answer.head().isOk() && error.isEmpty()) {
            return answer;
        }
        int status = answer.head().status();
        throw new Denied(
                answer.head() + quote(error, json.path("error_description").asText("")),
                status <= 403
                        && (error.equals("invalid_grant")
                                || (error.equals("invalid_client") && auth.clientId() == null)));
    }

    /** An issuer's own words on an error, in brackets. */
    String quote(String error, String description) {
        String words = surroundings.secrets().mask(description.isEmpty() ? error : error + ": " + description);
        return error.isEmpty() ? "" : " (" + words.substring(0, Math.min(words.length(), LONGEST_QUOTE)) + ")";
    }
}
