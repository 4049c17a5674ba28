package dev.mcpkeep.remote;

import static dev.mcpkeep.testing.Jsons.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.remote.MockRemote.Hit;
import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Http;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Remote servers through the real daemon, which all these tests share. */
class RemoteServingTest {
    private static final Map<String, MockRemote> MOCKS = new HashMap<>();
    private static final Map<String, ObjectNode> CONFIG = new HashMap<>();
    private static Sandbox sandbox;
    private static Daemon daemon;

    @BeforeAll
    static void start() {
        sandbox = new Sandbox();
        List<Command> references = List.of(everything("streamableHttp", "/mcp"), everything("sse", "/sse"));
        Stream.of("forgetful", "amnesiac", "flaky", "outage").forEach(name -> mock(name, "sharing", "shared"));
        mock("hung", "timeoutMs", 3000);
        mock("guarded", "sharing", "shared");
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
    static void stop() {
        sandbox.close();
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
        MockRemote mock = MOCKS.get("flaky");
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
            assertThat(editor.text("write", "text", "ok")).isEqualTo("ok");
        }
    }

    @Test
    void editorsThatSignInThemselvesGetTheChallengeAndShareNothing() {
        MockRemote mock = MOCKS.get("guarded");
        mock.on(
                        "tools/list",
                        hit -> hit.send(
                                200,
                                hit.result(object(
                                        "tools",
                                        List.of(object(
                                                "name",
                                                hit.header("Authorization").substring(7),
                                                "inputSchema",
                                                object("type", "object")))))))
                .on("tools/call", hit -> hit.send(200, hit.text(hit.header("Authorization"))))
                .on(
                        hit -> hit.header("Authorization") == null,
                        hit -> hit.with("WWW-Authenticate", "Bearer resource_metadata=\"" + mock.origin() + "/about\"")
                                .send(401, ""))
                .on(
                        "/about",
                        hit -> hit.send(200, object("resource", mock.url(), "scopes_supported", List.of("read"))));
        Supplier<McpClient> editor = () -> daemon.client("guarded", Transport.STREAMABLE)
                .withoutHeader("Authorization")
                .header("X-Mcpkeep-Token", daemon.token());
        for (String person : List.of("first", "second")) {
            try (McpClient signedIn =
                    editor.get().header("Authorization", "Bearer " + person).open()) {
                assertThat(signedIn.tools()).containsExactly(person);
                assertThat(signedIn.text(person)).isEqualTo("Bearer " + person);
            }
        }

        String handshake = object(
                        "jsonrpc",
                        "2.0",
                        "id",
                        1,
                        "method",
                        "initialize",
                        "params",
                        object(
                                "protocolVersion",
                                "2025-11-25",
                                "capabilities",
                                object(),
                                "clientInfo",
                                object("name", "e", "version", "1")))
                .toString();
        HttpResponse<String> refused = Http.send(editor.get()
                .http()
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(handshake)));
        URI metadata = daemon.uri("/.well-known/oauth-protected-resource/guarded");
        assertThat(refused.statusCode()).isEqualTo(401);
        assertThat(refused.headers().firstValue("WWW-Authenticate"))
                .hasValue("Bearer resource_metadata=\"" + metadata + "\"");
        assertThat(Jsons.parse(Http.send(HttpRequest.newBuilder(metadata)).body()))
                .isEqualTo(object("resource", daemon.uri("/guarded").toString(), "scopes_supported", List.of("read")));
        assertThat(daemon.status("guarded").at("/health/state").asText()).isEqualTo("ok");
        assertThat(daemon.get("/.well-known/oauth-protected-resource/probed").statusCode())
                .isEqualTo(404);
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
