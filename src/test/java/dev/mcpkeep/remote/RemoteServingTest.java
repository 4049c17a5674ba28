package dev.mcpkeep.remote;

import static dev.mcpkeep.testing.Jsons.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.remote.MockRemote.Hit;
import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Remote servers through the real daemon, which all these tests share. */
class RemoteServingTest {
    private static final Map<String, MockRemote> MOCKS = new HashMap<>();
    private static final Map<String, ObjectNode> CONFIG = new HashMap<>();
    private static Sandbox sandbox;
    private static Daemon daemon;
    private static MockProxy proxy;

    @BeforeAll
    static void start() {
        sandbox = new Sandbox();
        List<Command> references = List.of(everything("streamableHttp", "/mcp"), everything("sse", "/sse"));
        Stream.of("forgetful", "amnesiac", "flaky", "outage").forEach(name -> mock(name, "sharing", "shared"));
        mock("hung", "timeoutMs", 3000);
        Stream.of("modern", "upgraded", "limited", "vanishing", "far", "old home", "new home")
                .forEach(RemoteServingTest::mock);
        mock("minted", "auth", object("type", "command", "command", "echo >> runs; echo token-$(grep -c '' runs)"));
        mock("near", "headers", object("X-Key", "in-a-header"), "auth", object("type", "static", "value", "a-token"));
        MOCKS.put("secure", new MockRemote(true));
        CONFIG.put(
                "secure", object("url", MOCKS.get("secure").url(), "caFile", TestCertificate.writeTo(sandbox.home())));
        MOCKS.put("proxied", new MockRemote(true));
        CONFIG.put(
                "proxied",
                CONFIG.get("secure").deepCopy().put("url", MOCKS.get("proxied").url()));
        proxy = new MockProxy(MOCKS.get("proxied"));
        sandbox.env("HTTPS_PROXY", proxy.address())
                .env("NO_PROXY", "127.0.0.1:" + MOCKS.get("secure").port());
        mock("picky", "auth", object("type", "static", "value", "a-token"));
        CONFIG.put("unverified", object("url", MOCKS.get("secure").url()));
        CONFIG.put(
                "moving",
                object("autoDetect", object("file", sandbox.path("advert.json"), "portField", "port", "path", "/mcp")));
        mock(
                "probed",
                "healthIntervalMinutes",
                0.002,
                "auth",
                object("type", "command", "command", "echo a-probe-token"));
        daemon = sandbox.config(CONFIG).serve();
        references.forEach(
                server -> Wait.until("server-everything", () -> server.err().contains("on port")));
    }

    private static Command everything(String transport, String path) {
        int port = Sandbox.freePort();
        CONFIG.put(transport, object("url", "http://127.0.0.1:" + port + path));
        return sandbox.exec(
                "env",
                "PORT=" + port,
                "node",
                "--import",
                Servers.NODE_DIR.resolve("client/loopback.mjs"),
                Servers.installed("@modelcontextprotocol/server-everything/dist/index.js"),
                transport);
    }

    private static void mock(String name, Object... keys) {
        MOCKS.put(name, new MockRemote());
        CONFIG.put(name, object(keys).put("url", MOCKS.get(name).url()));
    }

    @AfterAll
    static void stop() throws IOException {
        sandbox.close();
        proxy.close();
        MOCKS.values().forEach(MockRemote::close);
    }

    @ParameterizedTest
    @CsvSource({
        "streamableHttp,STREAMABLE",
        "streamableHttp,MODERN",
        "streamableHttp,SSE",
        "sse,STREAMABLE",
        "sse,MODERN",
        "sse,SSE"
    })
    void servesTheReferenceServerToEveryKindOfEditor(String server, Transport transport) {
        JsonNode answer =
                object("role", "assistant", "model", "m", "content", object("type", "text", "text", "sampled"));
        try (McpClient editor = daemon.client(server, transport)
                .answering("sampling/createMessage", _ -> answer)
                .open()) {
            assertThat(editor.tools()).contains("echo");
            assertThat(editor.text("echo", "message", "é😀")).contains("é😀");
            editor.text("trigger-long-running-operation", "duration", 0.1, "steps", 2);
            assertThat(editor.received("notifications/progress")).hasSize(2);
            assertThat(editor.text("trigger-sampling-request", "prompt", "hi")).contains("sampled");
        }
    }

    /** A server of 2026-07-28 alone, whose one tool gives back the header that mirrors its argument. */
    private static void speakModern(Hit hit) throws IOException {
        if (!"2026-07-28".equals(hit.header("MCP-Protocol-Version"))
                || !hit.method().equals(hit.header("Mcp-Method"))) {
            hit.send(400, hit.error(-32022, "Unsupported protocol version"));
            return;
        }
        ObjectNode result = (ObjectNode)
                switch (hit.method()) {
                    case "server/discover" ->
                        Jsons.json("{supportedVersions: ['2026-07-28'], capabilities: {tools: {}}}");
                    case "tools/list" -> Jsons.json("""
                {tools: [{name: 'where', inputSchema: {type: 'object',
                    properties: {region: {type: 'string', 'x-mcp-header': 'Region'}}}}]}""");
                    default ->
                        hit.text(String.valueOf(hit.header("Mcp-Param-Region"))).get("result");
                };
        hit.send(200, hit.result(result.put("resultType", "complete")));
    }

    @ParameterizedTest
    @EnumSource
    void findsOutThatAServerSpeaksOnlyTheModernRevision(Transport transport) {
        MOCKS.get("modern").on(_ -> true, RemoteServingTest::speakModern);
        try (McpClient editor = daemon.client("modern", transport)
                .header("Mcp-Param-Region", "north")
                .open()) {
            assertThat(editor.tools()).containsExactly("where");
            assertThat(editor.text("where", "region", "north")).isEqualTo("north");
        }
    }

    @Test
    void aSessionOutlivesTheServersMoveToAnotherEraAndBack() {
        MockRemote mock = MOCKS.get("upgraded");
        try (McpClient editor = daemon.connect("upgraded")) {
            editor.text("write");
            mock.on(_ -> true, RemoteServingTest::speakModern);
            assertThat(editor.text("where", "region", "north")).isEqualTo("north");
            mock.on(_ -> true, mock::serve);
            assertThat(editor.text("write", "text", "ok")).isEqualTo("ok");
        }
    }

    @Test
    void servesARemoteServerAtItsBareNameToo() {
        try (McpClient editor = new McpClient(daemon.uri("/streamableHttp"), Transport.STREAMABLE)
                .header("X-Mcpkeep-Token", daemon.token())
                .open()) {
            assertThat(editor.text("echo", "message", "bare")).contains("bare");
        }
    }

    @Test
    void aForgottenSessionIsReopenedOnceForAllCalls() {
        MockRemote mock = MOCKS.get("forgetful");
        try (McpClient editor = daemon.connect("forgetful")) {
            editor.text("write");
            int handshakes = mock.hits("initialize").size();
            mock.forgetSessions();
            Stream.generate(() -> editor.call("write", "text", "ok"))
                    .limit(10)
                    .toList()
                    .forEach(call -> assertThat(call.text()).isEqualTo("ok"));
            assertThat(mock.hits("initialize"))
                    .hasSize(handshakes + 1)
                    .allMatch(hit -> hit.header("Mcp-Session-Id") == null);
        }
        assertThat(mock.hits().stream()
                        .map(hit ->
                                hit.exchange().getRequestHeaders().entrySet().toString()))
                .noneMatch(headers -> headers.contains(daemon.token()));
    }

    @Test
    void anEndless404IsAnErrorAndNoLoop() {
        MockRemote mock = MOCKS.get("amnesiac").on("tools/call", hit -> hit.send(404, ""));
        try (McpClient editor = daemon.connect("amnesiac")) {
            assertThat(editor.call("write").error().path("message").asText()).contains("session");
            assertThat(mock.hits("tools/call")).hasSizeBetween(2, 4);
        }
    }

    @Test
    void onlyASafeCallIsSentAgainAfterACut() {
        MockRemote mock = MOCKS.get("flaky").once("server/discover", Hit::cut).once("initialize", Hit::cut);
        try (McpClient editor = daemon.connect("flaky")) {
            editor.tools();
            mock.once("tools/call", Hit::cut);
            assertThat(editor.call("write").error().path("message").asText()).contains("unknown");
            assertThat(mock.hits("tools/call")).hasSize(1);
            mock.once("tools/call", Hit::cut);
            assertThat(editor.text("read", "text", "ok")).isEqualTo("ok");
            assertThat(mock.hits("tools/call")).hasSize(3);
        }
    }

    @Test
    void aSessionOutlivesAnOutage() {
        MockRemote mock = MOCKS.get("outage");
        try (McpClient editor = daemon.connect("outage")) {
            editor.text("write");
            mock.stop();
            mock.forgetSessions();
            assertThat(editor.call("write").error().path("message").asText()).contains(mock.origin());
            assertThat(daemon.status("outage").at("/health/state").asText()).isEqualTo("failing");
            mock.start();
            assertThat(editor.text("write", "text", "back")).isEqualTo("back");
            assertThat(daemon.status("outage").at("/health/state").asText()).isEqualTo("ok");
        }
    }

    @Test
    void aHungCallTimesOutAndIsCancelled() {
        MockRemote mock = MOCKS.get("hung").once("tools/call", _ -> {});
        try (McpClient editor = daemon.connect("hung")) {
            assertThat(editor.call("write").error().path("code").asInt()).isEqualTo(-32001);
            assertThat(mock.await("notifications/cancelled", 0).json().at("/params/requestId"))
                    .isEqualTo(mock.await("tools/call", 0).json().get("id"));
            Wait.untilAsserted(
                    () -> assertThat(editor.text("write", "text", "ok")).isEqualTo("ok"));
        }
    }

    @Test
    void aRefusedTokenIsReplacedOnceForAllEditorsAndNoWriteRunsTwice() {
        MockRemote mock = MOCKS.get("minted");
        List<McpClient> editors =
                Stream.generate(() -> daemon.connect("minted")).limit(4).toList();
        editors.forEach(editor -> editor.text("write"));
        mock.on(hit -> "Bearer token-1".equals(hit.header("Authorization")), RemoteServingTest::challenge);
        IntStream.range(0, 20)
                .mapToObj(i -> editors.get(i % 4).call("write", "text", "call-" + i))
                .toList()
                .forEach(Pending::text);
        assertThat(mock.hits("tools/call").stream()
                        .filter(hit -> !hit.header("Authorization").equals("Bearer token-1")))
                .hasSize(20)
                .allMatch(hit -> hit.header("Authorization").equals("Bearer token-2"));

        int before = mock.hits("tools/call").size();
        mock.on("tools/call", RemoteServingTest::challenge);
        Pending refused = editors.getFirst().call("write");
        assertThat(refused.error().path("message").asText())
                .contains("401", "auth.command")
                .doesNotContain("unknown");
        assertThat(refused.response().status()).isEqualTo(200);
        assertThat(refused.response().header("WWW-Authenticate")).isEmpty();
        assertThat(mock.hits("tools/call")).hasSize(before + 2);
        editors.forEach(McpClient::close);
    }

    private static void challenge(Hit hit) throws IOException {
        hit.with("WWW-Authenticate", "Bearer realm=\"mock\"").send(401, "");
    }

    @Test
    void aWriteThatMetA429IsSentAgainNoSoonerThanAsked() {
        MockRemote mock = MOCKS.get("limited")
                .once("tools/call", hit -> hit.with("Retry-After", "1").send(429, ""));
        try (McpClient editor = daemon.connect("limited")) {
            assertThat(editor.text("write", "text", "ok")).isEqualTo("ok");
            List<Hit> tries = mock.hits("tools/call");
            assertThat(tries).hasSize(2);
            assertThat(tries.get(1).atNanos() - tries.get(0).atNanos()).isGreaterThanOrEqualTo(1_000_000_000);

            mock.once("tools/call", hit -> hit.with("Retry-After", "600").send(429, ""));
            for (String tool : List.of("write", "read")) {
                assertThat(editor.call(tool).error().path("message").asText())
                        .contains("429", "try again in")
                        .doesNotContain("unknown");
            }
            assertThat(mock.hits("tools/call")).hasSize(3);
            assertThat(daemon.status("limited").at("/health/state").asText()).isEqualTo("ok");
        }
    }

    @ParameterizedTest
    @CsvSource({"400,ok", "422,ok", "403,failing", "500,failing"})
    void anObjectionToOneRequestSaysNothingOfHealth(int status, String health) {
        try (McpClient editor = daemon.connect("picky")) {
            editor.text("write");
            MOCKS.get("picky").once("tools/call", hit -> hit.send(status, ""));
            assertThat(editor.call("write").error().path("message").asText()).contains("HTTP " + status);
            assertThat(daemon.status("picky").at("/health/state").asText()).isEqualTo(health);
        }
    }

    @Test
    void theDaemonsProxyIsUsedForAllButTheExempt() {
        for (String server : List.of("proxied", "secure")) {
            try (McpClient editor = daemon.connect(server)) {
                assertThat(editor.text("write", "text", "ok")).isEqualTo("ok");
            }
        }
        assertThat(proxy.heads())
                .isNotEmpty()
                .allMatch(head -> head.startsWith(
                        "CONNECT 127.0.0.1:" + MOCKS.get("proxied").port()));
    }

    @Test
    void aWriteThatWasAcceptedIsNotSentAgainWhenItsSessionGoes() {
        MockRemote mock = MOCKS.get("vanishing");
        mock.once("tools/call", hit -> {
            mock.forgetSessions();
            hit.stream("id: 1\nretry: 10\ndata:\n\n").end();
        });
        try (McpClient editor = daemon.connect("vanishing")) {
            assertThat(editor.call("write").error().path("message").asText()).contains("unknown");
            assertThat(editor.text("write", "text", "ok")).isEqualTo("ok");
            assertThat(mock.hits("tools/call")).hasSize(2);
        }
    }

    @Test
    void aPrivateAuthorityIsTrustedOnlyByTheServerThatNamesIt() {
        try (McpClient editor = daemon.connect("secure")) {
            assertThat(editor.text("write", "text", "ok")).isEqualTo("ok");
        }
        assertThat(daemon.client("unverified", Transport.MODERN)
                        .call("write")
                        .error()
                        .path("message")
                        .asText())
                .contains("certificate", "caFile");
    }

    @Test
    void aRedirectToAnotherOriginIsFollowedWithoutTheCredential() {
        MockRemote far = MOCKS.get("far");
        MockRemote near = MOCKS.get("near")
                .on(_ -> true, hit -> hit.with("Location", far.url()).send(307, ""));
        try (McpClient editor = daemon.connect("near")) {
            assertThat(editor.text("write", "text", "ok")).isEqualTo("ok");
        }
        assertThat(near.hits()).allMatch(hit -> hit.header("X-Key") != null && hit.header("Authorization") != null);
        assertThat(far.hits()).noneMatch(hit -> hit.header("X-Key") != null || hit.header("Authorization") != null);
    }

    @Test
    void aSessionFollowsAServiceThatMoves() {
        advertise(MOCKS.get("old home"));
        try (McpClient editor = daemon.connect("moving")) {
            editor.text("write");
            advertise(MOCKS.get("new home"));
            editor.text("write");
        }
        assertThat(MOCKS.get("old home").hits("tools/call")).hasSize(1);
        assertThat(MOCKS.get("new home").hits("tools/call")).hasSize(1);
    }

    private static void advertise(MockRemote service) {
        sandbox.write(
                sandbox.path("advert.json"),
                object("port", service.port(), "pid", ProcessHandle.current().pid())
                        .toString());
    }

    @Test
    void probesShowARefusedCredentialWithNoCallMade() {
        MockRemote mock = MOCKS.get("probed");
        Wait.until(
                "a good probe",
                () -> daemon.status("probed").at("/health/state").asText().equals("ok"));
        assertThat(daemon.status("probed").path("tokenExpiresIn").asInt()).isBetween(1, 3000);
        assertThat(daemon.status("probed").at("/credential/source").asText()).isEqualTo("command");
        mock.await("DELETE", 0);
        mock.on("initialize", hit -> hit.send(401, ""));
        Wait.untilAsserted(() ->
                assertThat(daemon.status("probed").path("lastError").asText()).contains("401", "auth.command"));
        mock.on("initialize", mock::serve);
        Wait.until(
                "recovery",
                () -> daemon.status("probed").at("/health/state").asText().equals("ok"));
    }
}
