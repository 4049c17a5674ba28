package dev.mcpkeep.serving;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Http;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Processes;
import dev.mcpkeep.testing.Recording;
import dev.mcpkeep.testing.Response;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each MCP transport promises on the wire. */
class TransportsTest {
    private static final String PROGRESS = "notifications/progress";

    private static Sandbox sandbox;
    private static Daemon daemon;
    private static Recording recording;

    @BeforeAll
    static void start() {
        sandbox = new Sandbox();
        recording = sandbox.recording("m");
        daemon = sandbox.config(Map.of(
                        "m",
                                Servers.mock("--era", "both", "--record", recording)
                                        .put("sharing", "shared"),
                        "own", Servers.mock("--record", sandbox.recording("own"))))
                .serve();
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    private static Response resume(McpClient client, String eventId) {
        return client.stream(client.http().header("Last-Event-ID", eventId).GET());
    }

    private static Response.Event awaitEvent(Response response, String part) {
        Wait.until(
                part,
                () -> response.events().stream().anyMatch(event -> event.data().contains(part)));
        return response.events().stream()
                .filter(event -> event.data().contains(part))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void aSessionIsNeededBoundToItsServerAndEndsForGood() {
        McpClient client = daemon.connect("m");
        String ping = "{\"jsonrpc\":\"2.0\",\"id\":\"p\",\"method\":\"ping\"}";
        McpClient elsewhere = daemon.client("own", Transport.STREAMABLE);

        assertThat(elsewhere.post(ping).status()).isEqualTo(400);
        assertThat(elsewhere
                        .header("Mcp-Session-Id", client.sessionId())
                        .post(ping)
                        .status())
                .isEqualTo(404);
        assertThat(client.header("MCP-Protocol-Version", "1999-01-01")
                        .post(ping)
                        .status())
                .isEqualTo(400);
        assertThat(client.withoutHeader("MCP-Protocol-Version").post(ping).status())
                .isEqualTo(200);
        Response stream = client.stream(client.http().GET());
        assertThat(stream.status()).isEqualTo(200);
        Pending running = client.call("sleep", "ms", 600_000, "steps", 60_000);
        client.await("notifications/progress");

        assertThat(Http.send(client.http().DELETE()).statusCode()).isEqualTo(204);

        assertThat(running.error().path("message").asText()).contains("session has ended", "unknown");
        assertThat(stream.body()).as("a clean end").isEmpty();
        assertThat(client.post(ping).status()).isEqualTo(404);
        assertThat(Http.send(client.http().GET()).statusCode()).isEqualTo(404);
        assertThat(Http.send(client.http().DELETE()).statusCode()).isEqualTo(404);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"1", "\"1\"", "0", "-7", "1.50", "\"\"", "123456789012345678901234567890", "\"\\u00e9 \\\"\""})
    void anIdKeepsItsTypeAndSpelling(String id) {
        try (McpClient client = daemon.connect("m")) {
            String body = Http.send(client.http()
                            .setHeader("Accept", "application/json")
                            .POST(HttpRequest.BodyPublishers.ofString(Rpcs.call(id, "echo"))))
                    .body();

            assertThat(body).containsPattern("\"id\":" + Pattern.quote(id) + "[,}]");
        }
    }

    @Test
    void fiftyOverlappingPostsWithOneIdEachGetTheirOwnReply() {
        try (McpClient client = daemon.connect("own")) {
            List<Pending> calls = IntStream.range(0, 50)
                    .mapToObj(n -> client.send(1, "tools/call", Rpcs.params("hold", "text", "n" + n, "until", 50)))
                    .toList();

            for (int n = 0; n < 50; n++) {
                assertThat(calls.get(n).text()).isEqualTo("n" + n);
                assertThat(calls.get(n).reply().get("id").toString()).isEqualTo("1");
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Transport.class)
    void whatBelongsToACallNeedsNoOtherStream(Transport transport) {
        try (McpClient client = daemon.client("own", transport)
                .answering(
                        "sampling/createMessage",
                        _ -> Jsons.json("{role:'assistant',model:'m',content:{type:'text',text:'hi'}}"))
                .open()) {
            assertThat(client.text("sleep", "steps", 3)).isEqualTo("slept");
            assertThat(client.received(PROGRESS)).hasSize(3);
            assertThat(client.json("sample").at("/content/text").asText()).isEqualTo("hi");
            assertThat(client.request("mock/echo", "odd", List.of(1))
                            .result()
                            .at("/echoed/odd/0")
                            .asInt())
                    .isOne();
        }
    }

    @Test
    void aReplyThatComesFirstIsPlainJsonAndALongCallBecomesAStream() {
        try (McpClient client = daemon.connect("m")) {
            assertThat(client.request("ping").response().header("Content-Type")).contains("application/json");

            Path go = sandbox.path("long");
            Pending call = client.send(9, "tools/call", Rpcs.params("wait", "file", go));
            assertThat(call.response().header("Content-Type")).contains("text/event-stream");
            sandbox.write(go, "");

            assertThat(call.text()).isEqualTo("done");
        }
    }

    @Test
    void aClientThatAcceptsOnlyJsonGetsItDespiteProgress() {
        try (McpClient client = daemon.connect("m").header("Accept", "application/json")) {
            Pending call = client.call("sleep", "steps", 2);

            assertThat(call.text()).isEqualTo("slept");
            assertThat(call.response().header("Content-Type")).contains("application/json");
        }
    }

    @ParameterizedTest
    @CsvSource({"2025-03-26, false", "2025-06-18, false", "2025-11-25, true"})
    void onlyTheRevisionThatKnowsThemGetsEmptyEvents(String revision, boolean primed) {
        try (McpClient client =
                daemon.client("m", Transport.STREAMABLE).revision(revision).open()) {
            Pending call = client.call("sleep", "steps", 1);
            call.result();

            List<Response.Event> events = call.response().events();
            assertThat(events.getFirst().data().isEmpty()).isEqualTo(primed);
            assertThat(events).map(Response.Event::id).doesNotContainNull().doesNotHaveDuplicates();
        }
    }

    @Test
    void aBatchIsAnsweredAsAnArrayOrAsEvents() {
        try (McpClient client =
                daemon.client("m", Transport.STREAMABLE).revision("2025-03-26").open()) {
            String note = "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/other\"}";
            String two =
                    Rpcs.call("1", "echo", "text", "a") + "," + note + "," + Rpcs.call("\"1\"", "echo", "text", "b");
            String slow =
                    Rpcs.call("2", "sleep", "steps", 1).replace("\"name\"", "\"_meta\":{\"progressToken\":1},\"name\"");

            Response streamed = client.post("[" + two + "," + slow + "]");
            streamed.body();
            assertThat(streamed.messages())
                    .filteredOn(each -> each.has("id"))
                    .map(Rpcs::text)
                    .containsExactlyInAnyOrder("a", "b", "slept");
            assertThat(streamed.messages()).hasSize(4);

            client.header("Accept", "application/json");
            assertThat(Jsons.parse(client.post("[" + two + "]").body()))
                    .map(reply -> reply.get("id") + Rpcs.text(reply))
                    .containsExactlyInAnyOrder("1a", "\"1\"b");
            assertThat(client.post("[" + note + "]").status()).isEqualTo(202);
            assertThat(client.post("[{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"initialize\"}]")
                            .status())
                    .isEqualTo(400);
        }
    }

    @Test
    void aBrokenCallStreamResumesForItsOwnSessionOnly() {
        try (McpClient client = daemon.connect("m");
                McpClient other = daemon.connect("m")) {
            Path go = sandbox.path("resume");
            Response broken = client.call("wait", "file", go, "text", "private").response();
            awaitEvent(broken, PROGRESS);
            String primer = broken.events().getFirst().id();
            broken.close();
            sandbox.write(go, "");

            Response foreign = resume(other, primer);
            Response resumed = resume(client, primer);

            foreign.body();
            assertThat(foreign.messages().toString()).doesNotContain("private");
            resumed.body();
            assertThat(resumed.messages()).hasSize(2);
            assertThat(Rpcs.text(resumed.messages().getLast())).isEqualTo("private");
            assertThat(resume(client, resumed.events().getLast().id()).status()).isEqualTo(204);
        }
    }

    @Test
    void theStandingStreamReplaysWhatItsClientMissed() {
        try (McpClient client = daemon.connect("own")) {
            client.request("resources/subscribe", "uri", "mock://item/1").result();
            client.request("resources/subscribe", "uri", "mock://item/2").result();
            Response first = client.stream(client.http().GET());
            assertThat(first.status()).isEqualTo(200);
            client.text("touch", "uri", "mock://item/1");
            String seen = awaitEvent(first, "item/1").id();
            first.close();

            client.text("touch", "uri", "mock://item/2");
            Response second = resume(client, seen);

            awaitEvent(second, "item/2");
            assertThat(second.messages()).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource(Transport.class)
    void aCancelledCallGetsNoReplyAndItsServerIsTold(Transport transport) {
        try (McpClient client = daemon.connect("m", transport)) {
            int told = recording.messages("notifications/cancelled").size();
            Pending call = client.call("hold");
            client.await(PROGRESS);

            client.cancel(call);
            Wait.until(
                    "the cancellation",
                    () -> recording.messages("notifications/cancelled").size() > told);
            client.text("release");

            Wait.until("the end of the call's stream", call.response()::hasEnded);
            assertThat(client.received())
                    .noneMatch(message -> Rpcs.text(message).equals("held"));
        }
    }

    @Test
    void aClassicClientThatReconnectsKeepsItsSessionAndOneThatLeavesItsProcess() {
        McpClient client = daemon.client("own", Transport.SSE);
        Response first = client.stream(client.http().GET());
        Response.Event endpoint = awaitEvent(first, "/own/message?sessionId=");
        McpClient poster =
                new McpClient(URI.create(endpoint.data()), Transport.SSE).header("X-Mcpkeep-Token", daemon.token());
        String initialize =
                "{jsonrpc:'2.0',id:0,method:'initialize',params:{protocolVersion:'2024-11-05',capabilities:{},clientInfo:{name:'c',version:'1'}}}";
        assertThat(poster.post(Jsons.json(initialize).toString()).status()).isEqualTo(202);
        String seen = awaitEvent(first, "serverInfo").id();
        poster.notification("notifications/initialized");
        first.close();

        Response posted = poster.post(Rpcs.call("1", "pid"));
        Response second = resume(client, seen);

        assertThat(posted.status()).isEqualTo(202);
        long pid = Long.parseLong(
                Rpcs.text(Jsons.parse(awaitEvent(second, "content").data())));
        assertThat(second.events().getFirst().data()).isEqualTo(endpoint.data());
        poster.post(Rpcs.call("\"cut\"", "hang")).status();
        seen = second.events().getLast().id();
        second.close();
        Processes.awaitGone(pid);

        Response third = resume(client, seen);
        assertThat(awaitEvent(third, "outcome is unknown").data()).contains("\"id\":\"cut\"");
        third.close();
    }

    @Test
    void aClassicPostNeedsAKnownSession() {
        HttpRequest.BodyPublisher body = HttpRequest.BodyPublishers.ofString(Rpcs.call("1", "echo"));

        assertThat(Http.send(daemon.request("/m/message").POST(body)).statusCode())
                .isEqualTo(400);
        assertThat(Http.send(daemon.request("/m/message?sessionId=x").POST(body))
                        .statusCode())
                .isEqualTo(404);
    }

    @ParameterizedTest
    @CsvSource(nullValues = "-", textBlock = """
            # in _meta, version header, method, method header, name header, status, code
            2026-07-28, 2026-07-28, tools/call, tools/call, echo,                200, 0
            2026-07-28, 2026-07-28, tools/call, tools/call, =?base64?ZWNobw==?=, 200, 0
            2026-07-28, -,          tools/call, tools/call, echo,                400, -32020
            2026-07-28, 2025-11-25, tools/call, tools/call, echo,                400, -32020
            2026-07-28, 2026-07-28, tools/call, -,          echo,                400, -32020
            2026-07-28, 2026-07-28, tools/call, TOOLS/CALL, echo,                400, -32020
            2026-07-28, 2026-07-28, tools/call, tools/call, -,                   400, -32020
            2026-07-28, 2026-07-28, tools/call, tools/call, pid,                 400, -32020
            2099-01-01, 2099-01-01, tools/call, tools/call, echo,                400, -32022
            -,          2026-07-28, tools/call, tools/call, echo,                400, -32602
            2026-07-28, 2026-07-28, no/such,    no/such,    -,                   404, -32601
            2026-07-28, 2026-07-28, initialize, initialize, -,                   404, -32601
            """)
    void aModernRequestsHeadersMustMatchItsBody(
            String version,
            String versionHeader,
            String method,
            String methodHeader,
            String name,
            int status,
            int code) {
        McpClient client = daemon.client("m", Transport.MODERN);
        Optional.ofNullable(versionHeader).ifPresent(value -> client.header("MCP-Protocol-Version", value));
        Optional.ofNullable(methodHeader).ifPresent(value -> client.header("Mcp-Method", value));
        Optional.ofNullable(name).ifPresent(value -> client.header("Mcp-Name", value));
        ObjectNode params = Rpcs.params("echo");
        if (version != null) {
            params.putObject("_meta")
                    .put(McpClient.META + "protocolVersion", version)
                    .putObject(McpClient.META + "clientCapabilities");
        }

        Response response = client.post(Jsons.object("jsonrpc", "2.0", "id", 4, "method", method, "params", params)
                .toString());

        assertThat(Rpcs.errorCode(response, status)).isEqualTo(code);
        assertThat(Jsons.parse(response.body()).path("id").asInt()).isEqualTo(4);
        assertThat(response.header("Mcp-Session-Id")).isEmpty();
    }

    @Test
    void eraLegacyDeclinesTheNewEraWithAnErrorThatMeansFallBack() {
        Response declined = daemon.client("m", Transport.MODERN)
                .query("era=legacy")
                .request("server/discover")
                .response();

        assertThat(Rpcs.errorCode(declined, 400)).isNotIn(-32020, -32021, -32022);
        try (McpClient client =
                daemon.client("m", Transport.STREAMABLE).query("era=legacy").open()) {
            assertThat(client.text("echo", "text", "old")).isEqualTo("old");
        }
    }

    @ParameterizedTest
    @EnumSource(Transport.class)
    void theMergedEndpointServesTheChosenServers(Transport transport) {
        try (McpClient client =
                daemon.client("mcp", transport).query("servers=m,removed").open()) {
            Wait.untilAsserted(() -> assertThat(client.tools()).isNotEmpty().allMatch(tool -> tool.startsWith("m__")));
            assertThat(client.text("m__echo", "text", "one")).isEqualTo("one");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void everyKindOfMessagePassesBothWays(Transport transport) {
        JsonNode task = Jsons.json("{task:{taskId:'t1',status:'working',ttl:1000},unknown:[null]}");
        try (McpClient client = daemon.client("own", transport)
                .roots(sandbox.home())
                .answering("elicitation/create", _ -> Jsons.json("{action:'accept',content:{name:'Ada'},unknown:1}"))
                .open()) {
            assertThat(client.request("prompts/get", "name", "greet").result().toString())
                    .contains("Hello you");
            assertThat(client.request("resources/read", "uri", "mock://note")
                            .result()
                            .toString())
                    .contains("text of mock://note");
            assertThat(client.request(
                                    "completion/complete",
                                    "ref",
                                    Jsons.json("{type:'ref/prompt',name:'greet'}"),
                                    "argument",
                                    Jsons.json("{name:'who',value:'A'}"))
                            .result()
                            .toString())
                    .contains("A-mock");
            assertThat(client.json("elicit")).isEqualTo(Jsons.json("{action:'accept',content:{name:'Ada'},unknown:1}"));
            assertThat(client.text("roots")).contains(sandbox.home().toString());
            assertThat(client.text("log", "text", "noted"))
                    .isEqualTo(client.await("notifications/message")
                            .at("/params/data")
                            .asText());
            assertThat(client.request(
                                    "tools/call",
                                    "name",
                                    "reply",
                                    "arguments",
                                    Map.of("result", task),
                                    "task",
                                    Map.of())
                            .result())
                    .isEqualTo(task);
            assertThat(client.request("tasks/get", "taskId", "t1")
                            .result()
                            .path("status")
                            .asText())
                    .isEqualTo("completed");
            client.text("raw", "lines", List.of("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/unknown\"}"));
            client.await("notifications/unknown");
            client.notification("notifications/unknown", "from", transport);
            Wait.untilAsserted(() -> assertThat(sandbox.recording("own")
                            .messages("notifications/unknown")
                            .toString())
                    .contains(transport.name()));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void oneClientsCancellationSparesAnotherCallWithTheSameId(Transport transport) {
        try (McpClient a = daemon.connect("m", transport);
                McpClient b = daemon.connect("m", transport)) {
            int held = recording.calls("hold").size();
            int told = recording.messages("notifications/cancelled").size();
            Pending cancelled = a.send(3, "tools/call", Rpcs.params("hold", "text", "for a"));
            recording.awaitCalls("hold", held + 1);
            Pending spared = b.send(3, "tools/call", Rpcs.params("hold", "text", "for b"));
            recording.awaitCalls("hold", held + 2);

            a.cancel(cancelled);
            a.text("release");

            assertThat(spared.text()).isEqualTo("for b");
            assertThat(a.received().toString()).doesNotContain("for a", "for b");
            assertThat(recording.messages("notifications/cancelled").stream()
                            .skip(told)
                            .map(each -> each.at("/params/requestId")))
                    .containsExactly(recording.calls("hold").get(held).get("id"));
        }
    }
}
