package dev.mcpkeep.sharing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Processes;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Queues, caps and timeouts hurt only the client that causes them. */
class LimitsTest {
    private static Sandbox sandbox;
    private static Daemon daemon;

    @BeforeAll
    static void start() {
        sandbox = new Sandbox()
                .env("MCP_QUEUE_TIMEOUT_MS", "120000")
                .env("MCP_IDLE_TIMEOUT_MS", "0")
                .env("MCP_MAX_CONCURRENT_SPAWNS", "1")
                .env("MCP_SPAWN_GATE_WAIT_MS", "120000");
        daemon = sandbox.config(Map.of(
                        "narrow",
                        shared("narrow")
                                .put("maxConcurrency", 1)
                                .put("maxQueue", 4)
                                .put("waitTimeoutMs", 120_000),
                        "hasty",
                        shared("hasty").put("timeoutMs", 3000),
                        "impatient",
                        shared("impatient").put("maxConcurrency", 1).put("waitTimeoutMs", 50),
                        "small",
                        shared("small")
                                .put("maxConcurrency", 1)
                                .put("sharedMaxBufferBytes", 30_000)
                                .put("waitTimeoutMs", 120_000),
                        "first runner",
                        Servers.mock("--wait-for", sandbox.path("installed")).put("sharedPackageCache", true),
                        "second runner",
                        Servers.mock().put("sharedPackageCache", true),
                        "capped",
                        Servers.mock().put("maxSessions", 1)))
                .serve();
    }

    private static ObjectNode shared(String name) {
        return Servers.mock("--record", sandbox.recording(name)).put("sharing", "shared");
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    @Test
    void aFloodIsRefusedToItsSenderAndOthersGetTheirTurn() {
        Path gate = sandbox.path("gate");
        McpClient flooder = daemon.connect("narrow");
        McpClient polite = daemon.connect("narrow");
        Pending blocker = flooder.call("wait", "file", gate);
        flooder.await("notifications/progress");
        List<Pending> flood = IntStream.range(0, 20)
                .mapToObj(_ -> flooder.call("echo", "text", "flood"))
                .toList();
        Wait.until(
                "the refusals",
                () -> flood.stream().filter(call -> call.answer().isDone()).count() == 16);

        Pending single = polite.call("echo", "text", "polite");
        Wait.until(
                "room to be made",
                () -> flood.stream().filter(call -> call.answer().isDone()).count() == 17
                        || daemon.status("narrow").at("/calls/queued").asInt() == 5);
        sandbox.write(gate, "");

        assertThat(blocker.text()).isEqualTo("done");
        assertThat(single.text()).isEqualTo("polite");
        assertThat(flood.stream()
                        .filter(call -> call.reply().has("error"))
                        .map(call -> call.error().toString()))
                .hasSizeGreaterThanOrEqualTo(16)
                .allMatch(error -> error.contains("maxQueue"));
        assertThat(sandbox.recording("narrow").calls("echo").stream()
                        .limit(2)
                        .map(call -> call.at("/params/arguments/text").asText()))
                .contains("polite");
    }

    @Test
    void aCallThatWaitsTooLongNeverRuns() {
        McpClient client = daemon.connect("impatient");
        client.call("hold");
        client.await("notifications/progress");

        assertThat(daemon.connect("impatient")
                        .call("echo")
                        .error()
                        .get("message")
                        .asText())
                .contains("did not run", "waitTimeoutMs");
        assertThat(sandbox.recording("impatient").calls("echo")).isEmpty();
    }

    @Test
    void theQueueIsBoundedInBytes() {
        McpClient client = daemon.connect("small");
        client.call("wait", "file", sandbox.path("small gate"));
        client.await("notifications/progress");
        Pending fits = client.call("echo", "text", "x".repeat(20_000));
        Wait.until(
                "the first to wait",
                () -> daemon.status("small").at("/calls/queued").asInt() == 1);

        assertThat(client.call("echo", "text", "y".repeat(20_000))
                        .error()
                        .get("message")
                        .asText())
                .contains("sharedMaxBufferBytes");
        sandbox.write(sandbox.path("small gate"), "");
        assertThat(fits.text()).hasSize(20_000);
    }

    @Test
    void packageRunnersStartOneAfterAnother() {
        Pending first = daemon.client("first runner", Transport.MODERN).call("echo");
        Wait.until(
                "the first start",
                () -> !daemon.status("first runner").get("pids").isEmpty());
        Pending second = daemon.client("second runner", Transport.MODERN).call("echo");
        Wait.until(
                "the second call",
                () -> daemon.status("second runner").get("sessions").asInt() == 1);

        assertThat(daemon.status("second runner").at("/spawn/attempts").asInt(-1))
                .isZero();
        sandbox.write(sandbox.path("installed"), "");
        assertThat(List.of(first.text(), second.text())).containsOnly("");
    }

    @Test
    void aTimeoutCancelsOneCallAndSparesTheProcess() {
        McpClient stuck = daemon.connect("hasty");
        McpClient busy = daemon.connect("hasty");
        long pid = busy.pid();

        Pending reporting = busy.call("sleep", "ms", 3500, "steps", 35);
        Pending silent = stuck.call("hang");

        assertThat(silent.error().get("message").asText()).contains("timeoutMs");
        assertThat(reporting.text()).isEqualTo("slept");
        assertThat(stuck.pid()).isEqualTo(pid);
        assertThat(sandbox.recording("hasty").messages("notifications/cancelled"))
                .hasSize(1);
    }

    @Test
    void aSessionPastTheCapWaitsForASlot() {
        McpClient first = daemon.connect("capped");
        long firstPid = first.pid();
        CompletableFuture<Long> second =
                CompletableFuture.supplyAsync(() -> daemon.connect("capped").pid(), Thread::startVirtualThread);
        first.text("sleep", "ms", 500);
        assertThat(second).isNotDone();

        first.close();

        assertThat(Wait.of("the second session", second)).isNotEqualTo(firstPid);
    }

    @Test
    void clientsThatArriveTogetherCannotPassTheCap() {
        try (Daemon full = new Sandbox()
                .env("MCP_QUEUE_TIMEOUT_MS", "50")
                .config(Map.of("m", Servers.mock().put("maxSessions", 2)))
                .serve()) {
            List<Pending> calls = IntStream.range(0, 6)
                    .mapToObj(_ -> full.client("m", Transport.MODERN).call("pid"))
                    .toList();

            assertThat(calls)
                    .filteredOn(call -> call.reply().has("error"))
                    .hasSize(4)
                    .allSatisfy(refused -> {
                        assertThat(refused.response().status()).isEqualTo(503);
                        assertThat(refused.error().get("message").asText()).contains("maxSessions");
                    });
            assertThat(full.status("m").at("/spawn/total").asInt()).isEqualTo(2);
        }
    }

    @Test
    void anIdleClientLosesProcessAndSlotButNeverInMidCallAndItsSessionGoesOn() {
        try (Daemon idle = new Sandbox()
                .env("MCP_IDLE_TIMEOUT_MS", "300")
                .env("MCP_QUEUE_TIMEOUT_MS", "120000")
                .config(Map.of("m", Servers.mock().put("maxSessions", 1)))
                .serve()) {
            McpClient client = idle.connect("m");
            assertThat(client.text("sleep", "ms", 900)).isEqualTo("slept");
            long pid = client.pid();

            assertThat(idle.connect("m").pid()).isNotEqualTo(pid);
            Processes.awaitGone(pid);

            assertThat(client.pid()).isNotEqualTo(pid);
        }
    }
}
