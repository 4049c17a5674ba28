package dev.mcpkeep.translation;

import static dev.mcpkeep.testing.Jsons.json;
import static dev.mcpkeep.testing.Jsons.object;
import static dev.mcpkeep.testing.McpClient.META;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Recording;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A client with a session in front of a server that speaks only 2026-07-28. */
class LegacyClientModernServerTest {
    private static final String UPDATED = "notifications/resources/updated";
    private static final String TOOLS_CHANGED = "notifications/tools/list_changed";

    private static Daemon daemon;
    private static Recording server;

    @BeforeAll
    static void start() {
        Sandbox sandbox = new Sandbox();
        server = sandbox.recording("server");
        JsonNode schemas = json("{pid: {outputSchema: {type: 'integer'}}, info: {outputSchema: {type: 'object'}}}");
        daemon = sandbox.config(Map.of(
                        "m",
                        Servers.mock(
                                        "--era",
                                        "modern",
                                        "--record",
                                        server,
                                        "--instructions",
                                        "Be brief.",
                                        "--describe",
                                        schemas)
                                .put("sharing", "shared")))
                .serve();
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    private static McpClient client() {
        return daemon.client("m", Transport.STREAMABLE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"})
    void theHandshakeIsAnsweredFromDiscovery(String revision) {
        try (McpClient client = client().revision(revision).named("editor").open()) {
            assertThat(client.handshake().get("protocolVersion").asText()).isEqualTo(revision);
            assertThat(client.handshake().get("serverInfo")).isEqualTo(json("{name: 'mock', version: '1'}"));
            assertThat(client.handshake().fieldNames())
                    .toIterable()
                    .containsExactlyInAnyOrder("protocolVersion", "serverInfo", "capabilities", "instructions");
            assertThat(client.json("info").at("/client/name").asText()).isEqualTo("editor");
            assertThat(server.messages("notifications/initialized")).isEmpty();
        }
    }

    @Test
    void capabilitiesTravelOnEachRequestLessThoseOfTheOldEra() {
        try (McpClient client = client().capability("roots", json("{listChanged: true}"))
                .capability("sampling", object())
                .capability("tasks", json("{list: {}}"))
                .capability("extensions", object(META + "tasks", object(), "example/other", object()))
                .open()) {
            JsonNode info = Jsons.parse(client.request("tools/call", "name", "info", "task", object("ttl", 1000))
                    .text());

            assertThat(info.get("capabilities"))
                    .isEqualTo(json("{roots: {}, sampling: {}, extensions: {'example/other': {}}}"));
            assertThat(info.get("params").has("task")).isFalse();
        }
    }

    @Test
    void resultsLoseWhatOnlyTheNewEraHas() {
        try (McpClient client = client().open()) {
            JsonNode list = client.request("tools/list").result();
            JsonNode read =
                    client.request("resources/read", "uri", "mock://note").result();
            JsonNode unknown = client.call("reply", "result", json("{content: [{type: 'hologram', depth: 3}]}"))
                    .result();
            JsonNode array = client.call("reply", "result", json("{content: [], structuredContent: [1, 2]}"))
                    .result();

            assertThat(List.of(list, read, unknown, array))
                    .allSatisfy(result ->
                            assertThat(result.toString()).doesNotContain("resultType", "ttlMs", "cacheScope", META));
            assertThat(list.get("tools")
                            .valueStream()
                            .filter(tool -> tool.has("outputSchema"))
                            .map(tool -> tool.get("name").asText()))
                    .containsExactly("info");
            assertThat(unknown.at("/content/0"))
                    .isEqualTo(object("type", "text", "text", "{\"type\":\"hologram\",\"depth\":3}"));
            assertThat(array.has("structuredContent")).isFalse();
            assertThat(array.at("/content/0/text").asText()).isEqualTo("[1,2]");
        }
    }

    @Test
    void pingAndTheLogLevelAreKeptHere() {
        try (McpClient client = client().open()) {
            assertThat(client.request("ping").result()).isEmpty();
            client.logLevel("warning");
            client.text("log", "level", "info", "text", "quiet");
            client.text("log", "level", "error", "text", "loud");

            assertThat(client.received("notifications/message"))
                    .extracting(log -> log.at("/params/data").asText())
                    .containsExactly("loud");
            assertThat(server.calls("log")
                            .getLast()
                            .at("/params/_meta")
                            .get(META + "logLevel")
                            .asText())
                    .isEqualTo("warning");
            assertThat(server.messages())
                    .noneMatch(message -> Set.of("ping", "logging/setLevel")
                            .contains(message.path("method").asText()));
        }
    }

    @Test
    void oneListenCarriesListChangesToEveryClient() {
        try (McpClient a = client().open().listen();
                McpClient b = daemon.connect("m", Transport.SSE)) {
            b.text("echo");

            a.text("change", "name", "added");

            assertThat(List.of(a, b))
                    .allSatisfy(client ->
                            assertThat(client.await(TOOLS_CHANGED).toString()).doesNotContain("subscriptionId"));
            assertThat(b.tools()).contains("added");
            assertThat(a.json("info").get("listens").valueStream().filter(filter -> filter.has("toolsListChanged")))
                    .hasSize(1);
        }
    }

    @Test
    void whatChangedWhileAListenWasClosedIsAnnounced() {
        try (McpClient client = client().open().listen("mock://note")) {
            client.text("change", "name", "unannounced", "quiet", true);

            assertThat(client.request("mock/end-listens").result().get("ended").asInt())
                    .isEqualTo(2);

            client.await(TOOLS_CHANGED);
            client.await(UPDATED);
            assertThat(client.tools()).contains("unannounced");
        }
    }

    @Test
    void aSubscriptionBecomesAListen() {
        try (McpClient client = client().open().listen("mock://item/1")) {
            client.text("touch", "uri", "mock://item/1");

            assertThat(client.await(UPDATED).at("/params/uri").asText()).isEqualTo("mock://item/1");
            assertThat(client.await(UPDATED).toString()).doesNotContain("subscriptionId");
            assertThat(client.request("resources/subscribe", "uri", "static://x")
                            .error()
                            .get("code")
                            .asInt())
                    .isEqualTo(-32602);

            client.request("resources/unsubscribe", "uri", "mock://item/1").result();
            assertThat(client.json("info").get("listens").toString()).doesNotContain("mock://item/1");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void roundsOfInputBecomeRequestsAndProgressKeepsRising(Transport transport) {
        try (McpClient client =
                Asked.answeringAll(daemon.client("m", transport)).open()) {
            JsonNode answers = client.json(
                    "ask", "rounds", List.of(object("a", Asked.FORM, "b", Asked.SAMPLE), object("c", Asked.ROOTS)));

            assertThat(answers).isEqualTo(object("a", Asked.ACCEPTED, "b", Asked.SAMPLED, "c", Asked.NO_ROOTS));
            assertThat(client.received("elicitation/create")).hasSize(1);
            assertThat(client.received("notifications/progress").stream()
                            .map(progress -> progress.at("/params/progress").asDouble())
                            .toList())
                    .hasSizeGreaterThanOrEqualTo(3)
                    .isSorted()
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void aUrlElicitationGetsAnId() {
        try (McpClient client = Asked.answeringAll(client()).open()) {
            client.text("ask", "rounds", List.of(object("visit", Asked.URL)));

            assertThat(client.await("elicitation/create")
                            .at("/params/elicitationId")
                            .asText())
                    .isNotEmpty();
        }
    }

    @Test
    void aClientsErrorCancelsAnElicitationAndFailsAnyOtherCall() {
        try (McpClient client = client().capability("elicitation", object())
                .capability("sampling", object())
                .open()) {
            Pending elicit = client.call("elicit");
            refuse(client, "elicitation/create");
            assertThat(Jsons.parse(elicit.text())).isEqualTo(object("action", "cancel"));

            Pending sample = client.call("sample");
            refuse(client, "sampling/createMessage");
            assertThat(sample.error().get("message").asText()).contains("sampling/createMessage", "not today");
        }
    }

    private static void refuse(McpClient client, String method) {
        client.post(object(
                        "jsonrpc",
                        "2.0",
                        "id",
                        client.await(method).get("id"),
                        "error",
                        object("code", -1, "message", "not today"))
                .toString());
    }

    @Test
    void roundsAreCapped() {
        try (McpClient client = Asked.answeringAll(client()).open()) {
            Pending endless = client.call(
                    "reply",
                    "result",
                    object("resultType", "input_required", "inputRequests", object("again", Asked.FORM)));

            assertThat(endless.error().get("message").asText()).contains("32 rounds");
        }
    }

    @Test
    void aCancellationIsForwardedButADisconnectIsNot() {
        try (McpClient client = client().open()) {
            Pending dropped = client.call("hold");
            client.await("notifications/progress");
            JsonNode droppedId = server.calls("hold").getLast().get("id");
            Pending cancelled = client.call("hold");
            Wait.until(
                    "the second call",
                    () -> client.received("notifications/progress").size() == 2);
            JsonNode cancelledId = server.calls("hold").getLast().get("id");

            dropped.response().close();
            client.cancel(cancelled);
            client.text("release");

            assertThat(server.messages("notifications/cancelled"))
                    .extracting(message -> message.at("/params/requestId"))
                    .contains(cancelledId)
                    .doesNotContain(droppedId);
        }
    }

    @Test
    void errorsGetTheOldErasCodesAndNeverA404() {
        try (McpClient client = client().open()) {
            Pending unknown = client.request("no/such");

            assertThat(unknown.error().get("code").asInt()).isEqualTo(-32601);
            assertThat(unknown.response().status()).isEqualTo(200);
            assertThat(client.request("resources/read", "uri", "mock://missing")
                            .error()
                            .get("code")
                            .asInt())
                    .isEqualTo(-32002);
            assertThat(client.call("no_such_tool").error().get("code").asInt()).isEqualTo(-32602);
            for (int envelope : List.of(-32020, -32022)) {
                assertThat(client.call("reply", "error", object("code", envelope, "message", "m"))
                                .error()
                                .get("code")
                                .asInt())
                        .isEqualTo(-32603);
            }
        }
    }
}
