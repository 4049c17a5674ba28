package dev.mcpkeep.serving;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Http;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Processes;
import dev.mcpkeep.testing.Response;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The daemon's own start and end. */
class ServeCommandTest {
    private final Sandbox sandbox = new Sandbox();

    @AfterEach
    void clean() {
        sandbox.close();
    }

    @Test
    void idleConnectionsOutliveRestarts() throws IOException {
        Daemon daemon = sandbox.config("{}").serve();
        String status = RawHttp.head("GET /status");
        try (RawHttp used = new RawHttp(daemon);
                RawHttp unused = new RawHttp(daemon)) {
            for (int round = 0; round < 2; round++) {
                assertThat(used.send(status).answer().status()).isEqualTo(200);
                String nonce = daemon.nonce();
                daemon.admin("/admin/restart", "");
                Wait.until("the successor", () -> !daemon.nonce().equals(nonce));
            }
            assertThat(used.send(status).answer().status()).isEqualTo(200);
            assertThat(unused.send(status).answer().status()).isEqualTo(200);
            assertThat(daemon.stop()).isZero();
            assertThat(used.rest()).isEmpty();
        }
    }

    @Test
    void withNoConfigTheDemoAnswersThePrintedCurlLine() throws IOException {
        Command serve = sandbox.start("serve", "--port", 0);
        Wait.until(
                "the curl line",
                () -> serve.out().contains("curl ") || !serve.process().isAlive());
        String curl = serve.out()
                .lines()
                .filter(line -> line.contains("curl "))
                .findFirst()
                .orElseThrow();

        JsonNode reply = sandbox.exec("sh", "-c", curl).succeeds().json();

        assertThat(Rpcs.text(reply)).contains("hello");
        JsonNode snippet = Jsons.parse(serve.out()
                        .lines()
                        .filter(line -> line.contains("mcpServers"))
                        .findFirst()
                        .orElseThrow())
                .at("/mcpServers/demo");
        String token = Files.readString(sandbox.stateDir().resolve("token")).strip();
        try (McpClient editor = new McpClient(URI.create(snippet.path("url").asText()), Transport.STREAMABLE)
                .header(
                        "Authorization",
                        snippet.at("/headers/Authorization").asText().replace("<token>", token))
                .open()) {
            long child = editor.pid();
            assertThat(ProcessHandle.of(child).flatMap(ProcessHandle::parent))
                    .contains(serve.process().toHandle());
            Processes.kill(child);
            assertThat(editor.text("add", "a", 1, "b", 2)).isEqualTo("3");
        }
        assertThat(serve.out())
                .containsPattern("^mcpkeep listening on http://127.0.0.1:[1-9]")
                .contains("mcpServers");
        assertThat(serve.out() + serve.err()).doesNotContain(token);
    }

    @Test
    void aTakenPortExitsWith3AndATakenFolderWith1() {
        Daemon first = sandbox.config("{}").serve("--no-auth");
        String nonce = first.nonce();
        Path other = sandbox.write(sandbox.path("other/servers.json"), "{}");

        Command samePort = sandbox.run("serve", "--config", other, "--port", first.port());
        Command sameFolder = sandbox.run("serve", "--port", 0);
        Command both = sandbox.run("serve", "--port", first.port());

        assertThat(List.of(samePort.exitCode(), sameFolder.exitCode(), both.exitCode()))
                .containsExactly(3, 1, 3);
        assertThat(samePort.err()).contains("port " + first.port() + " is already in use");
        assertThat(sameFolder.err()).contains("pid " + first.pid(), "state folder");
        assertThat(first.nonce()).isEqualTo(nonce);
        assertThat(Http.send(HttpRequest.newBuilder(first.uri("/api/status"))).statusCode())
                .isEqualTo(200);
    }

    @Test
    void noAuthIsRefusedBeyondLoopback() {
        Command serve = sandbox.run("serve", "--no-auth", "--host", "192.0.2.1", "--port", 0);

        assertThat(serve.exitCode()).isOne();
        assertThat(serve.err()).contains("--no-auth", "127.0.0.1");
    }

    @Test
    void aStopFinishesCallsEndsStreamsCleanlyAndKeepsSessions() {
        Daemon daemon = sandbox.config(Map.of("m", Servers.mock())).serve();
        McpClient client = daemon.connect("m").logLevel("error");
        McpClient classic = daemon.client("m", Transport.SSE);
        List<Response> streams = List.of(
                client.stream(client.http().GET()),
                classic.stream(classic.http().GET()));
        streams.forEach(Response::status);
        Path go = sandbox.path("go");
        Pending call = client.call("wait", "file", go);
        client.await("notifications/progress");

        daemon.command().process().destroy();
        Wait.until("the stop's beginning", () -> daemon.log().contains("stopping"));
        sandbox.write(go, "");

        assertThat(call.text()).isEqualTo("done");
        assertThat(daemon.command().exitCode()).isZero();
        assertThat(streams).allSatisfy(stream -> assertThat(stream.body()).isEmpty());
        assertThat(sandbox.processes()).isEmpty();
        daemon.start();
        assertThat(client.json("info").path("logLevel").asText()).isEqualTo("error");
    }

    @Test
    void aKilledDaemonsSuccessorEndsWhatWasLeftAndServesItsSessions() {
        JsonNode servers = Jsons.object(
                "m", Servers.mock(), "stubborn", Servers.mock("--stubborn"), "real", Servers.reference("everything"));
        Path config = sandbox.write(
                sandbox.path("project/mcp.json"), "// An editor's file.\n{\"mcpServers\": " + servers + ",}");
        Daemon daemon = sandbox.serve("--config", config);
        McpClient real = daemon.connect("real");
        McpClient client = daemon.connect("stubborn");
        List<Long> tree = List.of(client.pid(), Long.parseLong(client.text("spawn", "orphan", true, "detached", true)));
        McpClient ended = daemon.connect("m");
        ended.close();
        McpClient classic = daemon.connect("m", Transport.SSE).logLevel("error");
        classic.pid();
        String classicSession = classic.http().build().uri().getQuery().replace("sessionId=", "");
        Pending cutOff = classic.call("hang");
        Path record = sandbox.path("project/.mcpkeep/sessions/" + classicSession + ".json");
        Wait.untilAsserted(() -> assertThat(record)
                .content()
                .contains("\"openCalls\":[" + cutOff.request().get("id") + "]"));
        Pending lost = client.call("hold");
        client.await("notifications/progress");
        String token = daemon.token();

        daemon.kill();
        daemon.start();

        tree.forEach(Processes::awaitGone);
        assertThat(daemon.token()).isEqualTo(token);
        assertThat(client.pid()).isNotIn(tree);
        assertThat(real.text("echo", "message", "again")).contains("again");
        assertThat(ended.request("ping").response().status()).isEqualTo(404);

        Response resumed = client.stream(client.http()
                .header("Last-Event-ID", lost.response().events().getLast().id()));
        resumed.body();
        assertThat(resumed.messages().getLast().get("id"))
                .isEqualTo(lost.request().get("id"));
        assertThat(resumed.messages().getLast().at("/error/message").asText()).contains("unknown");

        classic.stream(daemon.request("/m/sse").header("Last-Event-ID", "earlier-1.2.s." + classicSession));
        assertThat(classic.json("info").path("logLevel").asText()).isEqualTo("error");
        assertThat(cutOff.error().path("message").asText()).contains("unknown");
        assertThat(classic.received())
                .filteredOn(message -> message.has("error"))
                .hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"MCP_RESUME, 0", "MCP_RESUME_TTL_MS, 1"})
    void withResumeOffOrExpiredARestartEndsSessions(String variable, String value) {
        Daemon daemon =
                sandbox.env(variable, value).config(Map.of("m", Servers.mock())).serve();
        McpClient client = daemon.connect("m");
        daemon.restart();
        assertThat(client.request("ping").response().status()).isEqualTo(404);
    }

    /** A terminal signals its whole foreground group. Node stands in for the shell that makes that group. */
    @Test
    void ctrlCReachesTheDaemonAloneWhichThenLeavesNothing() {
        String shell = """
    const job = require('child_process').spawn(process.argv[1], process.argv.slice(2), { detached: true, stdio: 'inherit' });
    process.stdin.once('data', () => process.kill(-job.pid, 'SIGINT'));
    job.on('exit', (code) => process.exit(code ?? 1));""";
        sandbox.config(Map.of("m", Servers.mock(), "stubborn", Servers.mock("--stubborn")));
        Command serve =
                sandbox.exec("node", "-e", shell, Sandbox.LAUNCHER, "serve", "--no-auth", "--port", sandbox.port());
        Wait.until("the start", () -> serve.out().contains("listening"));
        String base = "http://127.0.0.1:" + sandbox.port();
        new McpClient(URI.create(base + "/stubborn/mcp"), Transport.STREAMABLE)
                .open()
                .text("spawn", "orphan", true, "detached", true);
        McpClient client = new McpClient(URI.create(base + "/m/sse"), Transport.SSE).open();
        Pending call = client.call("wait", "file", sandbox.path("go"));
        client.await("notifications/progress");

        serve.type("^C");
        Wait.until("the stop's beginning", () -> serve.err().contains("stopping"));
        sandbox.write(sandbox.path("go"), "");

        assertThat(call.text()).isEqualTo("done");
        assertThat(serve.exitCode()).isZero();
        assertThat(sandbox.processes()).isEmpty();
    }
}
