package dev.mcpkeep.daemon;

import static dev.mcpkeep.testing.Servers.mock;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.remote.MockRemote;
import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Processes;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers are replaced under load, and no call fails. */
class SwapTest {
    private static Sandbox box;
    private static Daemon daemon;

    @BeforeAll
    static void serve() {
        box = new Sandbox().env("MCP_CONFIG_WATCH", "0").config("{}");
        daemon = box.serve();
    }

    @AfterAll
    static void stop() {
        box.close();
    }

    @AfterEach
    void nothingIsLeftOnceTheServerIsRemoved() {
        box.config("{}");
        daemon.admin("/admin/reload", "");
        Wait.until("only the daemon is left", () -> box.processes().size() == 1);
    }

    @ParameterizedTest
    @CsvSource({"shared,100", "isolated,3", "pool,3"})
    void swapsUnderLoadLoseNoCallAndLeaveNoProcess(String sharing, int swaps) throws Exception {
        IntFunction<ObjectNode> version =
                n -> mock("--version", n).put("sharing", sharing).put("probationMs", 0);
        configure(sharing, version.apply(0));
        try (Load load = new Load(sharing)) {
            for (int swap = 1; swap <= swaps; swap++) {
                configure(sharing, version.apply(swap));
                load.awaitVersion(swap);
            }
        }
        Wait.until(
                "the old processes' end",
                () -> box.processes().stream()
                        .filter(process -> process.pid() != daemon.pid())
                        .allMatch(process ->
                                process.info().commandLine().orElse("").endsWith("--version " + swaps)));
    }

    @Test
    void noKindOfBadCandidateIsSeenByClients() throws Exception {
        Map<String, ObjectNode> candidates = Map.of(
                "no-such-program", Jsons.object("command", "no-such-program"),
                "NOT_SET", mock("--version", "${NOT_SET}"),
                "its last words", mock("--fail-start", "its last words"),
                "1500", mock("--silent").put("startupTimeoutMs", 1500),
                "exited code 1", mock("--crash-on", "tools/list"));
        configure("bad", mock().put("sharing", "shared"));
        try (Load load = new Load("bad")) {
            McpClient client = daemon.connect("bad");
            long pid = client.pid();

            candidates.forEach((reason, candidate) -> {
                configure("bad", candidate.put("sharing", "shared"));
                Wait.until("a failure that says " + reason, () -> failure("bad").contains(reason));
                assertThat(client.pid()).isEqualTo(pid);
            });
            Wait.until("the candidates' end", () -> box.processes().size() == 2);

            configure("bad", mock("--version", 2).put("sharing", "shared"));
            load.awaitVersion(2);
        }
    }

    @Test
    void aCallInFlightEndsOnTheOldProcessAndClientsHearOfNewTools() throws IOException {
        configure("drain", mock().put("probationMs", 0));
        McpClient client = daemon.connect("drain").listen();
        client.tools();
        long old = client.pid();
        Pending running = client.call("wait", "file", box.path("go"));
        client.await("notifications/progress");

        configure("drain", mock("--tool", "brand_new").put("probationMs", 0));

        client.await("notifications/tools/list_changed");
        assertThat(client.tools()).contains("brand_new");
        assertThat(client.pid()).isNotEqualTo(old);
        Files.createFile(box.path("go"));
        assertThat(running.text()).isEqualTo("done");
        Processes.awaitGone(old);
    }

    @Test
    void aCrashOnProbationOrACommandBringsTheOldProcessBack() {
        configure("back", mock("--version", 1).put("sharing", "shared").put("probationMs", 600_000));
        McpClient client = daemon.connect("back");
        long old = client.pid();
        configure("back", mock("--version", 2).put("sharing", "shared").put("probationMs", 600_000));
        Wait.until("the new version", () -> client.text("version").equals("2"));

        client.call("crash").error();
        assertThat(client.pid()).isEqualTo(old);
        assertThat(failure("back")).contains("mock crashed");

        daemon.cli("recycle", "back").succeeds();
        assertThat(client.text("version")).isEqualTo("2");
        daemon.cli("rollback", "back").succeeds();
        assertThat(client.pid()).isEqualTo(old);
        assertThat(daemon.admin("/admin/servers/nobody/rollback", "").statusCode())
                .isEqualTo(404);
    }

    @Test
    void recycleSaysWhenTheNewProcessCannotStart() {
        Path script = box.write(box.path("options.json"), "{}");
        configure("rebuilt", mock("--script", script));
        McpClient client = daemon.connect("rebuilt");
        long pid = client.pid();
        box.write(script, "{\"fail-start\": \"broken build\"}");

        Command recycle = daemon.cli("recycle", "rebuilt");

        assertThat(recycle.exitCode()).isEqualTo(1);
        assertThat(recycle.err()).contains("broken build");
        assertThat(client.pid()).isEqualTo(pid);
        assertThat(Jsons.parse(daemon.admin("/admin/recycle/nobody", "").body()))
                .isEqualTo(Jsons.json("{ok: true, recycled: 0}"));
    }

    @Test
    void stopFirstNeverRunsTwoAndFallsBack() throws Exception {
        UnaryOperator<ObjectNode> exclusive =
                server -> server.put("sharing", "shared").put("replace", "stop-first");
        Path lock = box.path("lock");
        configure("only", exclusive.apply(mock("--lock", lock, "--version", 1)));
        try (Load load = new Load("only")) {
            configure("only", exclusive.apply(mock("--lock", lock, "--version", 2)));
            load.awaitVersion(2);

            configure("only", exclusive.apply(mock("--fail-start", "bad release")));
            Wait.until("the failure", () -> failure("only").contains("bad release"));
            assertThat(daemon.connect("only").text("version")).isEqualTo("2");
        }
    }

    @Test
    void withNothingRunningTheNextStartIsTheTrialAndTheLastGoodDefinitionServes() {
        configure("idle", mock("--version", 1));
        assertThat(daemon.connect("idle").text("version")).isEqualTo("1");
        daemon.stop();
        box.config(Map.of("idle", mock("--fail-start", "bad edit")));

        daemon.start();

        assertThat(daemon.connect("idle").text("version")).isEqualTo("1");
        assertThat(failure("idle")).contains("bad edit");
    }

    @Test
    void aCandidateIsGivenSubscriptionsAndLogLevelAndANewerOneSupersedesIt() {
        UnaryOperator<ObjectNode> shared =
                server -> server.put("sharing", "shared").put("probationMs", 0);
        configure("race", shared.apply(mock("--tool", "old_tool")));
        McpClient client = daemon.connect("race").listen("mock://note").logLevel("debug");
        configure("race", shared.apply(mock("--version", 2, "--wait-for", box.path("never"))));
        assertThat(stage("race")).isEqualTo("preparing");
        assertThat(client.text("version")).isEqualTo("1");

        configure("race", shared.apply(mock("--version", 3, "--tool", "new_tool")));

        Wait.until("the third version", () -> client.text("version").equals("3"));
        JsonNode info = client.json("info");
        assertThat(info.path("subscriptions")).isEqualTo(Jsons.json("['mock://note']"));
        assertThat(info.path("logLevel").asText()).isEqualTo("debug");
        assertThat(steps("race")).containsExactly("proven", "committed", "started", "superseded", "started");
        Wait.until("the log line", () -> daemon.log().contains("tools added: new_tool; tools removed: old_tool"));
        Wait.until("one process", () -> box.processes().size() == 2);
    }

    @Test
    void aParkedQuestionEndsOnTheOldProcess() {
        configure("asks", mock("--version", 1).put("probationMs", 0));
        McpClient client = daemon.client("asks", Transport.STREAMABLE)
                .capability("sampling", Jsons.object())
                .open();
        long old = client.pid();
        Pending asking = client.call("sample");
        JsonNode question = client.await("sampling/createMessage");

        configure("asks", mock("--version", 2).put("probationMs", 0));
        Wait.until("the new version", () -> client.text("version").equals("2"));
        client.answer(question, Jsons.json("{role: 'assistant', model: 'm', content: {type: 'text', text: 'late'}}"));

        assertThat(asking.text()).contains("late");
        Processes.awaitGone(old);
    }

    @Test
    void aTaskEndsOnTheOldProcess() {
        configure("tasks", mock("--era", "modern", "--version", 1).put("probationMs", 0));
        McpClient client = daemon.client("tasks", Transport.MODERN)
                .capability("extensions", Jsons.object(McpClient.META + "tasks", Jsons.object()));
        long old = client.pid();
        client.call("reply", "result", Jsons.json("{resultType: 'task', taskId: 't', status: 'working'}"))
                .result();

        configure("tasks", mock("--era", "modern", "--version", 2).put("probationMs", 0));
        Wait.until("the new version", () -> client.text("version").equals("2"));

        assertThat(client.request("tasks/get", "taskId", "t")
                        .result()
                        .at("/result/content/0/text")
                        .asLong())
                .isEqualTo(old);
        Processes.awaitGone(old);
    }

    @Test
    void aRemoteServerMovesOnlyToAUrlThatAnswers() {
        try (MockRemote first = new MockRemote();
                MockRemote second = new MockRemote()) {
            configure("far", Jsons.object("url", first.url()));
            McpClient client = daemon.connect("far");
            client.text("write");
            second.stop();
            configure("far", Jsons.object("url", second.url()));
            Wait.until("the failure", () -> stage("far").equals("failed"));
            client.text("write");

            second.start();
            daemon.admin("/admin/recycle/far", "");
            Wait.until("the swap", () -> stage("far").equals("probation"));
            client.text("write");

            assertThat(first.hits("tools/call")).hasSize(2);
            assertThat(second.hits("tools/call")).hasSize(1);
        }
    }

    @Test
    void onProbationErrorRepliesNeverCountButTimeoutsAndAFreezeDo() {
        IntFunction<ObjectNode> version =
                n -> mock("--version", n).put("sharing", "shared").put("probationMs", 600_000);
        configure("slow", version.apply(1));
        McpClient client = daemon.connect("slow");
        long old = client.pid();
        configure("slow", version.apply(2));
        Wait.until("the new version", () -> client.text("version").equals("2"));
        for (int n = 0; n < 5; n++) {
            client.call("reply", "error", Jsons.json("{code: -32603, message: 'no'}"))
                    .error();
        }
        assertThat(stage("slow")).isEqualTo("probation");

        configure("slow", version.apply(2).put("timeoutMs", 200));
        Stream.generate(() -> client.call("hang")).limit(3).toList().forEach(Pending::error);
        Wait.until("the rollback", () -> failure("slow").contains("3 of its calls timed out"));
        configure("slow", version.apply(2));
        assertThat(client.pid()).isEqualTo(old);

        configure("slow", version.apply(3));
        Wait.until("the new version", () -> client.text("version").equals("3"));
        long frozen = client.pid();
        Processes.signal(frozen, "STOP");
        configure("slow", version.apply(3).put("timeoutMs", 200));
        client.call("sleep", "ms", 1).error();
        Wait.until("the rollback", () -> failure("slow").contains("froze"));
        configure("slow", version.apply(3));
        assertThat(client.pid()).isEqualTo(old);
    }

    @Test
    void aRollbackAfterProbationIsProvenFirstAndOutlastsARestart() {
        Path script = box.write(box.path("first.json"), "{}");
        configure("late", mock("--script", script).put("probationMs", 0));
        McpClient client = daemon.connect("late");
        assertThat(client.text("version")).isEqualTo("1");
        assertThat(daemon.admin("/admin/servers/late/rollback", "").body()).contains("no earlier definition");
        configure("late", mock("--version", 2).put("probationMs", 0));
        Wait.until("the new version", () -> client.text("version").equals("2"));

        box.write(script, "{\"fail-start\": \"it has rotted\"}");
        assertThat(daemon.cli("rollback", "late").err()).contains("what ran before goes on", "it has rotted");
        assertThat(client.text("version")).isEqualTo("2");

        box.write(script, "{}");
        daemon.admin("/admin/servers/late/rollback", "");
        Wait.until("the old version", () -> client.text("version").equals("1"));
        daemon.restart();
        assertThat(client.text("version")).isEqualTo("1");
        assertThat(daemon.status("late").at("/rollout/retryAt").isNull()).isTrue();
        assertThat(failure("late")).isEqualTo("rolled back on request");
    }

    @Test
    void aFailedDefinitionWaitsFourTimesAsLongEachTimeWhileTheScheduleRenewsTheGoodOne() {
        configure("paced", mock().put("sharing", "shared"));
        McpClient client = daemon.connect("paced");
        long first = client.pid();
        ObjectNode bad =
                mock("--fail-start", "bad edit").put("sharing", "shared").put("probationMs", 0);
        configure("paced", bad);
        Wait.until("the failure", () -> stage("paced").equals("failed"));
        assertThat(hoursToRetry("paced")).isEqualTo(1);

        daemon.admin("/admin/recycle/paced", "");
        Wait.until("the failure", () -> stage("paced").equals("failed"));
        configure("paced", bad.put("recycleMinutes", 0.002));
        Wait.until("a scheduled recycle", () -> client.pid() != first);
        configure("paced", bad.without("recycleMinutes"));

        Wait.until("the failure to show again", () -> stage("paced").equals("failed"));
        assertThat(hoursToRetry("paced")).isEqualTo(4);
    }

    @Test
    void aRecycleWithNothingRunningKeepsTheFallbackAndARemovalEndsIt() {
        configure("rest", mock("--version", 1));
        try (McpClient client = daemon.connect("rest")) {
            client.pid();
        }
        Wait.until("the process's end", () -> box.processes().size() == 1);
        daemon.admin("/admin/recycle/rest", "");
        configure("rest", mock("--fail-start", "bad edit"));
        assertThat(daemon.connect("rest").text("version")).isEqualTo("1");

        configure("other", mock());
        configure("rest", mock("--fail-start", "bad edit"));
        assertThatThrownBy(() -> daemon.connect("rest").pid()).hasMessageContaining("bad edit");
    }

    @Test
    void recycleSaysWhenAStopFirstServerDoesNotComeBack() {
        Path script = box.write(box.path("exclusive.json"), "{}");
        configure("down", mock("--script", script).put("replace", "stop-first"));
        McpClient client = daemon.connect("down");
        client.pid();
        box.write(script, "{\"fail-start\": \"broken build\"}");

        assertThat(daemon.cli("recycle", "down").err()).contains("does not start again", "broken build");

        box.write(script, "{\"version\": \"2\"}");
        daemon.admin("/admin/recycle/down", "");
        assertThat(client.text("version")).isEqualTo("2");
    }

    @Test
    void aFallbackThatCannotStartDoesNotKeepTheConfiguredDefinitionWaiting() throws IOException {
        Path oldFolder = box.write(box.path("old-folder"), "");
        Path installed = box.path("installed");
        configure("moved", mock("--fail-until", oldFolder));
        try (McpClient first = daemon.connect("moved")) {
            first.pid();
        }
        Wait.until("its end", () -> daemon.status("moved").path("upstreams").isEmpty());
        Files.delete(oldFolder);
        configure("moved", mock("--fail-until", installed, "--version", 2));
        McpClient client = daemon.connect("moved");
        for (int call = 0; call < 2; call++) {
            assertThatThrownBy(client::pid).hasMessageContaining("could not start");
        }
        assertThat(hoursToRetry("moved")).isEqualTo(1);

        box.write(installed, "");

        assertThat(client.text("version")).isEqualTo("2");
        assertThat(stage("moved")).isEqualTo("probation");
    }

    @Test
    void oneProjectsMissingFolderRollsNothingBack() {
        IntFunction<ObjectNode> version = n -> mock("--version", n).put("scope", "project");
        Function<Path, McpClient> in = folder -> daemon.client("projects", Transport.STREAMABLE)
                .header("Mcpkeep-Project", folder.toString())
                .open();
        configure("projects", version.apply(1));
        McpClient client = in.apply(box.folder("project"));
        client.pid();
        configure("projects", version.apply(2));
        Wait.until("the commit", () -> stage("projects").equals("probation"));

        assertThatThrownBy(() -> in.apply(box.path("deleted")).pid()).hasMessageContaining("deleted");

        assertThat(client.text("version")).isEqualTo("2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"overlap", "stop-first"})
    void anotherEditorWithNoProcessHearsOfARebuiltServersTools(String replace) {
        String name = "rebuilt-" + replace;
        Path script = box.write(box.path(name + ".json"), "{}");
        configure(name, mock("--script", script).put("replace", replace));
        Supplier<McpClient> otherEditor = () -> daemon.client(name, Transport.STREAMABLE)
                .capability("experimental", Jsons.object("other", Map.of()))
                .open();
        try (McpClient earlier = otherEditor.get()) {
            earlier.tools();
        }
        McpClient idle = otherEditor.get().listen();
        idle.tools();
        Wait.until("no process", () -> daemon.status(name).path("upstreams").isEmpty());
        daemon.connect(name).pid();

        box.write(script, "{\"tool\": [\"fresh\"]}");
        daemon.admin("/admin/recycle/" + name, "");

        idle.await("notifications/tools/list_changed");
        assertThat(idle.tools()).contains("fresh");
    }

    @Test
    void aClientWithNoProcessHearsOfAChangeToResourcesAlone() {
        configure("renamed", mock());
        daemon.connect("renamed").pid();
        McpClient idle = daemon.connect("renamed").listen();
        idle.tools();

        configure("renamed", mock("--name", "other"));

        idle.await("notifications/resources/list_changed");
        assertThat(idle.received("notifications/tools/list_changed")).isEmpty();
    }

    private static String stage(String name) {
        return daemon.status(name).at("/rollout/stage").asText();
    }

    private static List<String> steps(String name) {
        return Jsons.each(daemon.status(name).at("/rollout/history"), "step");
    }

    private static long hoursToRetry(String name) {
        return Math.round((daemon.status(name).at("/rollout/retryAt").asLong() - System.currentTimeMillis()) / 3.6e6);
    }

    private static void configure(String name, ObjectNode server) {
        box.config(Map.of(name, server));
        var reply = daemon.admin("/admin/reload", "");
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
    }

    private static String failure(String name) {
        return daemon.status(name).at("/rollout/failure").asText();
    }

    /** A client on each transport, calling without pause. Closing it fails if any call did. */
    private static final class Load implements AutoCloseable {
        private final ExecutorService threads = Executors.newCachedThreadPool();
        private final List<CompletableFuture<Void>> callers = new ArrayList<>();
        private final Map<Transport, String> versions = new ConcurrentHashMap<>();
        private volatile boolean stopped;

        Load(String server) {
            for (Transport transport : Transport.values()) {
                McpClient client = daemon.connect(server, transport);
                versions.put(transport, client.text("version"));
                callers.add(CompletableFuture.runAsync(() -> call(client, transport), threads));
            }
        }

        /** {@code sleep} is not annotated, so the daemon cannot hide a lost call by sending it again. */
        private void call(McpClient client, Transport transport) {
            for (int n = 0; !stopped; n++) {
                Pending slow = client.call("sleep", "ms", 15, "text", transport + " " + n);
                versions.put(transport, client.text("version"));
                assertThat(slow.text()).isEqualTo(transport + " " + n);
            }
        }

        void awaitVersion(int version) {
            Wait.patiently()
                    .pollInterval(Duration.ofMillis(5))
                    .failFast(() -> callers.stream().anyMatch(CompletableFuture::isDone))
                    .until(() -> versions.values().stream().allMatch(String.valueOf(version)::equals));
        }

        @Override
        public void close() {
            stopped = true;
            threads.close();
            callers.forEach(CompletableFuture::join);
        }
    }
}
