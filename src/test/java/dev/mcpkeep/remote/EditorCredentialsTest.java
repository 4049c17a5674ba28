package dev.mcpkeep.remote;

import static dev.mcpkeep.testing.Jsons.object;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.remote.MockRemote.Hit;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Http;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Response;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers to which each editor signs in itself. The mock names its one tool, and each result, after the token. */
class EditorCredentialsTest {
    private static final Set<String> REVOKED = ConcurrentHashMap.newKeySet();
    private static MockRemote mock;
    private static Daemon daemon;

    @BeforeAll
    static void start() {
        mock = new MockRemote();
        mock.on("tools/list", hit -> hit.send(200, hit.result(object("tools", List.of(tool(hit))))))
                .on("tools/call", hit -> hit.send(200, hit.text(token(hit))))
                .on(
                        hit -> token(hit).startsWith("barred") && hit.method().equals("tools/call"),
                        hit -> hit.send(403, ""))
                .on(
                        hit -> token(hit).startsWith("quoted"),
                        hit -> hit.send(200, hit.error(-32603, "cannot read " + token(hit))))
                .on(
                        hit -> token(hit).isEmpty() || REVOKED.contains(token(hit)),
                        hit -> hit.with("WWW-Authenticate", "Bearer resource_metadata=\"" + mock.origin() + "/about\"")
                                .send(401, ""))
                .on(
                        "/about",
                        hit -> hit.send(200, object("resource", mock.url(), "scopes_supported", List.of("read"))));
        Map<String, ObjectNode> config = new HashMap<>();
        Stream.of("isolated", "pool", "shared")
                .forEach(mode -> config.put(mode, object("url", mock.url(), "sharing", mode)));
        config.put("careless", object("url", mock.url()));
        config.put(
                "ours",
                object(
                        "url",
                        mock.url(),
                        "sharing",
                        "shared",
                        "auth",
                        object("type", "static", "value", "the-daemons")));
        daemon = Daemon.serving(config);
    }

    @AfterAll
    static void stop() {
        daemon.close();
        mock.close();
    }

    private static String token(Hit hit) {
        return hit.header("Authorization") == null
                ? ""
                : hit.header("Authorization").substring("Bearer ".length());
    }

    private static JsonNode tool(Hit hit) {
        return object("name", token(hit), "inputSchema", object("type", "object"));
    }

    private static McpClient editor(String server, Transport transport, String token) {
        return daemon.client(server, transport)
                .header("X-Mcpkeep-Token", daemon.token())
                .header("Authorization", "Bearer " + token);
    }

    private static List<Hit> hits(String method, String token) {
        return mock.hits(method).stream()
                .filter(hit -> token(hit).equals(token))
                .toList();
    }

    /** With no {@code Mcpkeep-Client}, modern editors of one name differ in nothing but the credential. */
    @ParameterizedTest
    @CsvSource({
        "isolated,STREAMABLE",
        "pool,STREAMABLE",
        "shared,STREAMABLE",
        "isolated,MODERN",
        "shared,MODERN",
        "shared,SSE"
    })
    void editorsShareNoCredentialSessionOrList(String server, Transport transport) {
        List<String> tokens = Stream.of("ann", "bob")
                .map(person -> person + "-" + server + "-" + transport)
                .toList();
        List<McpClient> editors = tokens.stream()
                .map(token -> editor(server, transport, token)
                        .withoutHeader("Mcpkeep-Client")
                        .open())
                .toList();
        List<Pending> calls = IntStream.range(0, 10)
                .mapToObj(i -> editors.get(i % 2).call("any"))
                .toList();
        for (int i = 0; i < calls.size(); i++) {
            assertThat(calls.get(i).text()).isEqualTo(tokens.get(i % 2));
            assertThat(editors.get(i % 2).tools()).containsExactly(tokens.get(i % 2));
        }
        assertThat(sessions(tokens.get(0))).hasSize(1).doesNotContainAnyElementsOf(sessions(tokens.get(1)));

        try (McpClient stranger = daemon.client(server, Transport.MODERN).withoutHeader("Mcpkeep-Client")) {
            assertThat(stranger.request("tools/list").response().status()).isEqualTo(401);
        }
        assertThat(daemon.get("/api/servers/" + server + "/tools").body()).doesNotContain(tokens);
        editors.forEach(McpClient::close);
    }

    private static Set<String> sessions(String token) {
        return hits("tools/call", token).stream()
                .map(hit -> hit.header("Mcp-Session-Id"))
                .collect(Collectors.toSet());
    }

    @Test
    void theMergedEndpointUsesNoEditorsCredential() {
        try (McpClient direct = editor("shared", Transport.STREAMABLE, "direct").open();
                McpClient merged = editor("", Transport.STREAMABLE, "at-the-merged-endpoint")
                        .query("servers=shared,ours")
                        .open()) {
            assertThat(direct.tools()).containsExactly("direct");
            Wait.untilAsserted(() -> assertThat(merged.tools()).containsExactly("ours__the-daemons"));
            assertThat(merged.text("ours__the-daemons")).isEqualTo("the-daemons");
            assertThat(merged.call("shared__direct").error().path("code").asInt())
                    .isEqualTo(-32602);
        }
        assertThat(mock.hits()).noneMatch(hit -> token(hit).equals("at-the-merged-endpoint"));
    }

    @Test
    void ourCredentialIsNeverReplacedByAnEditors() {
        try (McpClient editor = editor("ours", Transport.STREAMABLE, "unwanted").open()) {
            assertThat(editor.text("any")).isEqualTo("the-daemons");
        }
        assertThat(daemon.get("/.well-known/oauth-protected-resource/ours").statusCode())
                .isEqualTo(404);
    }

    @Test
    void aRevokedCredentialIsChallengedAtOnceAndPointedAtOurCopyOfTheMetadata() {
        try (McpClient earlier =
                editor("isolated", Transport.STREAMABLE, "revoked").open()) {
            earlier.tools();
        }
        REVOKED.add("revoked");
        Response refused = editor("isolated", Transport.STREAMABLE, "revoked")
                .request(
                        "initialize",
                        "protocolVersion",
                        "2025-11-25",
                        "capabilities",
                        object(),
                        "clientInfo",
                        object("name", "test", "version", "1"))
                .response();
        URI metadata = daemon.uri("/.well-known/oauth-protected-resource/isolated");
        assertThat(refused.status()).isEqualTo(401);
        assertThat(refused.header("WWW-Authenticate")).hasValue("Bearer resource_metadata=\"" + metadata + "\"");
        HttpResponse<String> document = Http.send(HttpRequest.newBuilder(metadata));
        assertThat(Jsons.parse(document.body()))
                .isEqualTo(object("resource", daemon.uri("/isolated").toString(), "scopes_supported", List.of("read")));
        assertThat(daemon.status("isolated").at("/health/state").asText()).isEqualTo("ok");
    }

    @Test
    void anEditorOnTheOldTransportIsChallengedAndGoesOnInTheSameSession() {
        REVOKED.add("lapsed");
        try (McpClient editor = editor("isolated", Transport.SSE, "lapsed")) {
            assertThatThrownBy(editor::open).hasStackTraceContaining("HTTP 401");
            editor.header("Authorization", "Bearer renewed");
            editor.request("initialize", "protocolVersion", "2024-11-05").result();
            assertThat(editor.text("any")).isEqualTo("renewed");

            REVOKED.add("renewed");
            Response refused = editor.call("any").response();
            assertThat(refused.status()).isEqualTo(401);
            assertThat(refused.header("WWW-Authenticate").orElseThrow())
                    .contains(daemon.uri("/.well-known/oauth-protected-resource/isolated")
                            .toString());
            assertThat(editor.header("Authorization", "Bearer third").text("any"))
                    .isEqualTo("third");
        }
    }

    @Test
    void theSessionAtTheServerOutlivesTheRefreshOfAToken() {
        try (McpClient editor =
                editor("isolated", Transport.STREAMABLE, "stale").open()) {
            editor.text("any");
            REVOKED.add("stale");
            assertThat(editor.call("any").response().status()).isEqualTo(401);
            assertThat(hits("tools/call", "stale")).hasSize(2);

            editor.header("Authorization", "Bearer fresh");
            assertThat(editor.text("any")).isEqualTo("fresh");
            Wait.untilAsserted(() -> assertThat(editor.tools()).containsExactly("fresh"));
            assertThat(sessions("fresh")).isEqualTo(sessions("stale"));

            assertThat(editor.withoutHeader("Authorization")
                            .call("any")
                            .response()
                            .status())
                    .isEqualTo(401);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"isolated", "shared"})
    void overlappingCallsOfOneSessionEachGoWithTheirOwnToken(String server) {
        try (McpClient editor = editor(server, Transport.STREAMABLE, "turn-0").open()) {
            List<Pending> calls = IntStream.range(0, 20)
                    .mapToObj(i -> editor.header("Authorization", "Bearer turn-" + i % 2)
                            .call("any"))
                    .toList();
            IntStream.range(0, 20).forEach(i -> assertThat(calls.get(i).text()).isEqualTo("turn-" + i % 2));
        }
    }

    @Test
    void aForbiddenEditorIsToldSoAndTheServerStaysHealthy() {
        try (McpClient editor = editor("pool", Transport.STREAMABLE, "barred").open()) {
            editor.tools();
            assertThat(editor.call("any").response().status()).isEqualTo(403);
            assertThat(daemon.status("pool").at("/health/state").asText()).isEqualTo("ok");
        }
    }

    @Test
    void aTokenThatTheServerQuotesIsMaskedInWhatOthersCanRead() {
        editor("careless", Transport.MODERN, "quoted-secret").call("any").error();
        assertThat(daemon.status("careless").toString()).contains("cannot read").doesNotContain("quoted-secret");
        Wait.untilAsserted(
                () -> assertThat(daemon.log()).contains("cannot read").doesNotContain("quoted-secret"));
    }

    @Test
    void afterARestartTheStreamAloneBringsTheSubscriptionsBack() {
        try (McpClient editor =
                editor("isolated", Transport.STREAMABLE, "subscriber").open().listen("test://news")) {
            daemon.restart();
            editor.listen();
            Wait.until(
                    "the second subscription",
                    () -> hits("resources/subscribe", "subscriber").size() == 2);
        }
    }
}
