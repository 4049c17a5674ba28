package dev.mcpkeep.auth;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.config.Auth;
import dev.mcpkeep.config.Target;
import dev.mcpkeep.remote.Challenge;
import dev.mcpkeep.remote.CredentialFailure;
import dev.mcpkeep.remote.Locator;
import dev.mcpkeep.remote.net.Head;
import dev.mcpkeep.remote.net.Page;
import dev.mcpkeep.remote.net.Url;
import dev.mcpkeep.remote.net.WebFailure;
import dev.mcpkeep.remote.net.WebRequest;
import dev.mcpkeep.remote.net.Zone;
import dev.mcpkeep.wire.Field;
import dev.mcpkeep.wire.Json;
import dev.mcpkeep.wire.Revision;
import dev.mcpkeep.wire.Rpc;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the issuer that guards a server. Every URL on the way is the word of a server, and is checked. It blocks. */
final class Discovery {
    private static final String RESOURCE = "/.well-known/oauth-protected-resource";
    private static final String OAUTH = "/.well-known/oauth-authorization-server";
    private static final String OPENID = "/.well-known/openid-configuration";

    /**
     * What was found.
     *
     * @param metadata the issuer's
     * @param scopes what the server suggests
     */
    record Found(Grant.Issuer issuer, JsonNode metadata, String resource, List<String> scopes) {
        List<String> list(String key) {
            return strings(metadata.path(key));
        }

        @Nullable
        Url endpoint(String key) throws CredentialFailure {
            return Discovery.endpoint(metadata, key);
        }
    }

    private final Surroundings surroundings;
    private final Target.Remote target;
    private final @Nullable String ownIssuer;

    Discovery(Surroundings surroundings, Target.Remote target, Auth.OAuth auth) {
        this.surroundings = surroundings;
        this.target = target;
        this.ownIssuer = auth.issuer();
    }

    Found run() throws CredentialFailure {
        try {
            return discover(surroundings.locator().find(target).url());
        } catch (WebFailure | Locator.Missing e) {
            throw new CredentialFailure("OAuth discovery failed: " + e.getMessage());
        }
    }

    private Found discover(Url server) throws CredentialFailure, WebFailure {
        safe(server.text(), "the server's URL");
        Head answer = surroundings.web().await(knock(server)).head();
        Challenge challenge = Challenge.of(answer);
        List<Url> places = challenge.resourceMetadata() != null
                ? List.of(safe(challenge.resourceMetadata(), "the server's resource_metadata"))
                : List.of(server.at(RESOURCE + server.pathWithoutEndSlash()), server.at(RESOURCE));
        Page page = firstWith("resource", places, answer.zone());
        if (page == null) {
            return withoutResourceMetadata(server, answer, challenge);
        }
        JsonNode document = page.json();
        String resource = document.path("resource").asText();
        if (!covers(Url.parse(resource), server)) {
            throw new CredentialFailure(
                    "the metadata of " + server + " is for another resource, so no token is asked for; check \"url\"");
        }
        String issuer = choose(strings(document.path("authorization_servers")));
        Page metadata = issuerMetadata(
                issuer, ownIssuer != null ? Zone.ANY : page.head().zone());
        if (metadata == null) {
            throw new CredentialFailure("the issuer " + Url.parse(issuer) + " publishes no OAuth metadata");
        }
        List<String> supported = Challenge.scopes(String.join(" ", strings(document.path("scopes_supported"))));
        return found(
                issuer,
                metadata.json(),
                metadata.head().zone(),
                resource,
                challenge.scopes().isEmpty() ? supported : challenge.scopes());
    }

    /** A request that changes nothing, for the challenge that it earns. */
    private WebRequest knock(Url server) {
        ObjectNode params = Json.object();
        params.putObject("_meta")
                .put(Field.PROTOCOL_VERSION.key(), Revision.MODERN.date())
                .putObject(Field.CLIENT_CAPABILITIES.key());
        Map<String, String> headers = Map.of(
                "Content-Type", "application/json",
                "Accept", "application/json, text/event-stream",
                "MCP-Protocol-Version", Revision.MODERN.date(),
                "Mcp-Method", "server/discover");
        byte[] body = Rpc.request(1, "server/discover", params).bytes();
        return new WebRequest(
                "POST",
                server,
                headers,
                target.headers(),
                body,
                WebRequest.Redirects.ANY_ORIGIN,
                Zone.ANY,
                target.caFile());
    }

    /** As 2025-03-26 has it: the server's origin is the issuer, and its endpoints have default paths. */
    private Found withoutResourceMetadata(Url server, Head answer, Challenge challenge)
            throws CredentialFailure, WebFailure {
        String issuer = requireNonNullElse(ownIssuer, server.origin().toString());
        String resource = server.origin() + server.pathWithoutEndSlash();
        Page metadata = issuerMetadata(issuer, ownIssuer != null ? Zone.ANY : answer.zone());
        if (metadata != null) {
            return found(issuer, metadata.json(), metadata.head().zone(), resource, challenge.scopes());
        }
        if (answer.status() != 401 || ownIssuer != null) {
            throw new CredentialFailure(answer + " and no OAuth metadata was found; check \"url\" and \"auth\"");
        }
        ObjectNode defaults = Json.object()
                .put("issuer", issuer)
                .put("authorization_endpoint", issuer + "/authorize")
                .put("token_endpoint", issuer + "/token")
                .put("registration_endpoint", issuer + "/register");
        defaults.putArray("code_challenge_methods_supported").add("S256");
        return found(issuer, defaults, answer.zone(), resource, challenge.scopes());
    }

    private static boolean covers(@Nullable Url resource, Url server) {
        return resource != null
                && resource.origin().equals(server.origin())
                && (server.path() + "/").startsWith(resource.pathWithoutEndSlash() + "/");
    }

    private String choose(List<String> issuers) throws CredentialFailure {
        if (issuers.isEmpty()) {
            throw new CredentialFailure("the server's metadata names no authorization server");
        }
        if (ownIssuer == null) {
            return issuers.getFirst();
        }
        String own = ownIssuer.replaceAll("/$", "");
        if (!issuers.contains(own) && !issuers.contains(own + "/")) {
            throw new CredentialFailure("the server names the issuer " + issuers.getFirst()
                    + ", not the one in auth.issuer; if it has moved, register there and change \"auth\"");
        }
        return ownIssuer;
    }

    private @Nullable Page issuerMetadata(String issuer, Zone reach) throws CredentialFailure, WebFailure {
        Url url = safe(issuer, "the issuer");
        String path = url.pathWithoutEndSlash();
        return firstWith("issuer", List.of(url.at(OAUTH + path), url.at(OPENID + path), url.at(path + OPENID)), reach);
    }

    private static Found found(String issuer, JsonNode metadata, Zone zone, String resource, List<String> scopes)
            throws CredentialFailure {
        if (!metadata.path("issuer").asText().equals(issuer)) {
            throw new CredentialFailure(
                    "the metadata of the issuer " + issuer + " gives another issuer's name, so it is not used;"
                            + " if they differ by a last slash alone, set auth.issuer to the issuer's own spelling");
        }
        Url token = endpoint(metadata, "token_endpoint");
        if (token == null) {
            throw new CredentialFailure("the issuer " + issuer + " names no token_endpoint");
        }
        return new Found(
                new Grant.Issuer(issuer, token, endpoint(metadata, "revocation_endpoint"), zone),
                metadata,
                resource,
                scopes);
    }

    /** The first of these pages that is a JSON object with that key. An outage is no reason to try the next. */
    private @Nullable Page firstWith(String key, List<Url> places, Zone reach) throws CredentialFailure, WebFailure {
        for (Url place : new LinkedHashSet<>(places)) {
            Page page = surroundings.web().await(WebRequest.forJson(place, reach, target.caFile()));
            if (page.head().isOk() && page.json().has(key)) {
                return page;
            }
            if (page.head().status() >= 500 || page.head().status() == 429) {
                throw new CredentialFailure("OAuth discovery failed: " + page.head() + "; try again later");
            }
        }
        return null;
    }

    private static @Nullable Url endpoint(JsonNode metadata, String key) throws CredentialFailure {
        String text = metadata.path(key).asText("");
        return text.isEmpty() ? null : safe(text, "the issuer's " + key);
    }

    private static Url safe(String text, String what) throws CredentialFailure {
        Url url = Url.parse(text);
        if (url == null || !url.isPrivateOnTheWay()) {
            throw new CredentialFailure(what + " is not an https:// URL, so OAuth does not use it");
        }
        return url;
    }

    private static List<String> strings(JsonNode array) {
        return array.valueStream()
                .filter(JsonNode::isTextual)
                .map(JsonNode::asText)
                .toList();
    }
}
