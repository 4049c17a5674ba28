package dev.mcpkeep.serving;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Processes;
import dev.mcpkeep.testing.Recording;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A session goes on whatever its server does. */
class StayingAliveTest {
    private static final String SECRET = "planted-secret-value";

    private static Sandbox sandbox;
    private static Daemon daemon;

    @BeforeAll
    static void start() {
        sandbox = new Sandbox();
        Map<String, ObjectNode> servers = new HashMap<>();
        servers.put("m", Servers.mock().set("env", Jsons.object("API_TOKEN", SECRET)));
        servers.put("never", Servers.mock().put("retry", "never"));
        servers.put("health", Servers.mock());
        servers.put(
                "brisk", Servers.mock("--record", sandbox.recording("brisk")).put("timeoutMs", 3000));
        servers.put("broken", Servers.mock("--fail-start", "no such database"));
        servers.put("late", Servers.mock("--fail-until", sandbox.path("ready")));
        servers.put("stubborn", Servers.mock("--stubborn").set("keepChildren", Jsons.json("['*lasting-worker*']")));
        for (String manner : List.of("exit", "silent", "invalid")) {
            servers.put(manner, Servers.mock("--on-discover", manner));
        }
        servers.put(
                "slow",
                Servers.mock("--wait-for", sandbox.path("loaded"), "--record", sandbox.recording("slow"))
                        .put("sharing", "shared"));
        servers.put("unset", Servers.mock("${NOT_SET}"));
        servers.put(
                "variables",
                Servers.mock("${DRINK}", "${env:DRINK}", "${NOT_SET:-d}", "$${DRINK}", "~/x")
                        .set("env", Jsons.object("CUP", "a ${DRINK}")));
        daemon = sandbox.env("DRINK", "thé").config(servers).serve();
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    @ParameterizedTest
    @EnumSource(Transport.class)
    void aCrashFailsTheCallWithItsCauseAndTheNextCallWorks(Transport transport) {
        try (McpClient client = daemon.connect("m", transport)) {
            long before = client.pid();

            Pending call = client.call("crash", "code", 7, "stderr", "boom with " + SECRET);

            assertThat(call.error().toString())
                    .contains("code 7", "boom with ***")
                    .doesNotContain(SECRET);
            assertThat(call.reply().get("id")).isEqualTo(call.request().get("id"));
            assertThat(client.pid()).isNotEqualTo(before);
            Wait.untilAsserted(() ->
                    assertThat(daemon.log()).contains("[m] ", "boom with ***").doesNotContain(SECRET));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void aKilledServersSuccessorHasTheHandshakeSubscriptionsAndLogLevel(Transport transport) {
        try (McpClient client = daemon.client("m", transport).named("editor").open()) {
            long before = client.listen("mock://note").logLevel("error").pid();
            Pending inFlight = client.call("hold");
            client.await("notifications/progress");

            Processes.kill(before);

            assertThat(inFlight.error().path("message").asText()).contains("unknown");
            JsonNode info = client.json("info");
            assertThat(info.path("pid").asLong()).isNotEqualTo(before);
            assertThat(info.at("/client/name").asText()).isEqualTo("editor");
            assertThat(info.path("logLevel").asText()).isEqualTo("error");
            client.text("touch");
            client.await("notifications/resources/updated");
        }
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            m,     STREAMABLE, append,            1
            m,     SSE,        append,            1
            m,     STREAMABLE, read,              2
            m,     SSE,        append_idempotent, 2
            never, STREAMABLE, read,              1
            """)
    void onlyACallThatIsSafeToRepeatIsSentAgain(String server, Transport transport, String tool, int runs)
            throws IOException {
        Path file = sandbox.path(server + transport + tool);
        try (McpClient client = daemon.connect(server, transport)) {
            client.tools();
            client.pid();

            JsonNode reply =
                    client.call(tool, "file", file, "crashOnce", file + ".once").reply();

            assertThat(reply.toString()).contains(runs == 1 ? "unknown" : "\"ran\"");
            client.pid();
            assertThat(Files.readAllLines(file)).hasSize(runs);
        }
    }

    @Test
    void aSafeCallIsSentAgainOnlyOnce() throws IOException {
        Path file = sandbox.path("always");
        try (McpClient client = daemon.connect("m")) {
            client.tools();
            client.pid();

            client.call("read", "file", file, "crash", true).error();

            assertThat(Files.readAllLines(file)).hasSize(2);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void aServerThatClosesStdoutIsReplaced(Transport transport) {
        try (McpClient client = daemon.connect("m", transport)) {
            long before = client.pid();

            client.call("close_stdout").error();

            assertThat(client.pid()).isNotEqualTo(before);
            Processes.awaitGone(before);
        }
    }

    @Test
    void aServerThatCannotStartSaysWhy() {
        Pending initialize = initialize("broken");

        assertThat(initialize.error().toString()).contains("code 1", "no such database");
        assertThat(initialize.response().header("Mcp-Session-Id")).isEmpty();
        assertThat(daemon.status("broken").path("lastError").asText()).contains("code 1", "no such database");
    }

    @Test
    void aFailedStartIsNeverFinal() {
        initialize("late").error();

        sandbox.write(sandbox.path("ready"), "");

        Wait.until("a start", () -> initialize("late").reply().has("result"));
    }

    private static Pending initialize(String server) {
        return daemon.client(server, Transport.STREAMABLE)
                .request(
                        "initialize",
                        "protocolVersion",
                        "2025-11-25",
                        "capabilities",
                        Map.of(),
                        "clientInfo",
                        Map.of("name", "t", "version", "1"));
    }

    @Test
    void healthFollowsTheLastOutcome() {
        assertThat(health()).isEqualTo("unknown");
        try (McpClient client = daemon.connect("health")) {
            client.call("absent").error();
            assertThat(health()).isEqualTo("ok");
            client.call("crash").error();
            assertThat(health()).isEqualTo("failing");
            client.pid();
            assertThat(health()).isEqualTo("ok");
        }
    }

    private static String health() {
        return daemon.status("health").at("/health/state").asText();
    }

    @ParameterizedTest
    @ValueSource(strings = {"exit", "silent", "invalid"})
    void aServerThatDislikesTheProbeIsServedAsLegacyWithNoCrashCounted(String server) {
        try (McpClient client = daemon.connect(server, Transport.MODERN)) {
            assertThat(client.json("info").path("era").asText()).isEqualTo("legacy");

            assertThat(daemon.status(server).at("/spawn/failures").asInt()).isZero();
            assertThat(daemon.status(server).at("/health/lastErrorSec").isNull())
                    .isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void theEndOfASessionEndsItsWholeTreeButForKeptChildren(Transport transport) {
        McpClient client = daemon.connect("stubborn", transport);
        long kept = Long.parseLong(client.text("spawn", "detached", true, "label", "lasting-worker"));
        List<Long> tree = List.of(
                client.pid(),
                Long.parseLong(client.text("spawn")),
                Long.parseLong(client.text("spawn", "orphan", true, "detached", true)));

        client.close();

        tree.forEach(Processes::awaitGone);
        assertThat(Processes.isAlive(kept)).isTrue();
    }

    /** All at once, since each must wait out the timeout. */
    @Test
    void aFrozenServerIsReplacedAndOneThatHangsInOneCallIsNot() {
        List<Runnable> checks = new ArrayList<>();
        for (Transport transport : List.of(Transport.STREAMABLE, Transport.SSE)) {
            McpClient frozen = daemon.connect("brisk", transport);
            long frozenPid = frozen.pid();
            Processes.signal(frozenPid, "STOP");
            Pending stopped = frozen.call("echo");
            McpClient hung = daemon.connect("brisk", transport);
            long hungPid = hung.pid();
            Pending late = hung.call("hold", "text", "too late");
            checks.add(() -> {
                assertThat(stopped.error().path("code").asInt()).isEqualTo(-32001);
                assertThat(late.error().path("code").asInt()).isEqualTo(-32001);
                Processes.awaitGone(frozenPid);
                assertThat(frozen.pid()).isNotEqualTo(frozenPid);
                assertThat(hung.text("release")).isEqualTo("1");
                assertThat(hung.pid()).isEqualTo(hungPid);
                assertThat(hung.received()).map(Rpcs::text).doesNotContain("too late");
            });
        }
        assertThat(daemon.connect("brisk").text("sleep", "ms", 4000, "steps", 40))
                .as("a call that reports progress")
                .isEqualTo("slept");
        checks.forEach(Runnable::run);
        assertThat(sandbox.recording("brisk").messages("notifications/cancelled"))
                .hasSize(2);
    }

    @Test
    void aClientThatGivesUpDoesNotAbortASlowStart() {
        Recording slow = sandbox.recording("slow");
        Pending impatient = initialize("slow");
        Wait.until("the spawn", () -> !slow.starts().isEmpty());
        impatient.response().close();
        sandbox.write(sandbox.path("loaded"), "");
        try (McpClient client = daemon.connect("slow", Transport.SSE)) {
            assertThat(slow.starts()).containsExactly(client.pid());
        }
    }

    @Test
    void aServerSeesItsVariablesAndOneThatLacksOneFailsAloneByName() {
        assertThat(initialize("unset").error().toString()).contains("NOT_SET");
        try (McpClient client = daemon.connect("variables", Transport.SSE)) {
            JsonNode info = client.json("info");
            assertThat(info.path("args"))
                    .isEqualTo(Jsons.tree(List.of("thé", "thé", "d", "${DRINK}", sandbox.home() + "/x")));
            assertThat(info.at("/env/CUP").asText()).isEqualTo("a thé");
        }
    }
}
