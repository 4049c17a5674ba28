package dev.mcpkeep.sharing;

import static dev.mcpkeep.testing.Jsons.object;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Many clients of every transport on one process, none of which notices the others. */
class SharedProcessTest {
    private static Sandbox sandbox;
    private static Daemon daemon;

    @BeforeAll
    static void start() {
        sandbox = new Sandbox();
        Map<String, ObjectNode> servers = new HashMap<>();
        Stream.of("crowd-legacy", "cancel", "subscribe", "logs", "questions", "crash")
                .forEach(name -> servers.put(name, shared(name, "legacy")));
        servers.put("crowd-modern", shared("crowd-modern", "modern"));
        servers.put("pages", Servers.mock("--page-size", 7).put("sharing", "shared"));
        servers.put("everything", Servers.reference("everything").put("sharing", "shared"));
        servers.put("brief", shared("brief", "legacy").put("sharedLingerMs", 100));
        daemon = sandbox.config(servers).serve();
    }

    private static ObjectNode shared(String name, String era) {
        return Servers.mock("--era", era, "--record", sandbox.recording(name)).put("sharing", "shared");
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"crowd-legacy", "crowd-modern"})
    void twentyClientsWithTheSameIdAndTokenEachGetTheirOwn(String server) {
        List<McpClient> clients = IntStream.range(0, 20)
                .mapToObj(n -> daemon.connect(server, Transport.values()[n % 3]))
                .toList();

        List<Pending> calls = IntStream.range(0, 20)
                .mapToObj(n -> clients.get(n).send(7, "tools/call", hold("client " + n, 20)))
                .toList();

        for (int n = 0; n < 20; n++) {
            assertThat(calls.get(n).text()).isEqualTo("client " + n);
            assertThat(calls.get(n).reply().get("id")).isEqualTo(Jsons.tree(7));
            assertThat(clients.get(n).received("notifications/progress"))
                    .extracting(progress -> progress.at("/params/progressToken").asText() + " "
                            + progress.at("/params/message").asText())
                    .containsExactly("token client " + n);
        }
        assertThat(sandbox.recording(server).starts()).hasSize(1);
        assertThat(sandbox.recording(server).messages("initialize")).hasSizeLessThan(2);
    }

    private static ObjectNode hold(String text, int until) {
        return object(
                "name",
                "hold",
                "arguments",
                object("text", text, "until", until),
                "_meta",
                object("progressToken", "token"));
    }

    @ParameterizedTest
    @EnumSource
    void aCancellationReachesOnlyTheCallOfItsSender(Transport transport) {
        Recording server = sandbox.recording("cancel");
        int earlier = server.messages("notifications/cancelled").size();
        try (McpClient a = daemon.connect("cancel", transport);
                McpClient b = daemon.connect("cancel", transport)) {
            Pending cancelled = a.send(3, "tools/call", hold("a", 99));
            a.await("notifications/progress");
            JsonNode upstreamId = server.calls("hold").getLast().get("id");
            Pending kept = b.send(3, "tools/call", hold("b", 99));
            b.await("notifications/progress");

            a.cancel(cancelled);
            Wait.until(
                    "the cancellation",
                    () -> server.messages("notifications/cancelled").size() > earlier);
            b.text("release");

            assertThat(kept.text()).isEqualTo("b");
            assertThat(a.text("echo", "text", "next")).isEqualTo("next");
            assertThat(a.received())
                    .noneMatch(message ->
                            message.at("/result/content/0/text").asText().equals("a"));
            assertThat(server.messages("notifications/cancelled").stream()
                            .skip(earlier)
                            .map(message -> message.at("/params/requestId")))
                    .containsExactly(upstreamId);
        }
    }

    @Test
    void subscriptionsAreCounted() {
        String updated = "notifications/resources/updated";
        McpClient legacy = daemon.connect("subscribe").listen("mock://note");
        McpClient modern = daemon.connect("subscribe", Transport.MODERN).listen("mock://note");
        McpClient other = daemon.connect("subscribe", Transport.SSE);

        other.text("touch");
        legacy.await(updated);
        modern.await(updated);
        legacy.close();
        other.text("touch");

        Wait.until("a second update", () -> modern.received(updated).size() == 2);
        assertThat(other.received(updated)).isEmpty();
        modern.close();
        Wait.until(
                "the last to leave to unsubscribe",
                () -> other.json("info").get("subscriptions").isEmpty());
    }

    @Test
    void eachClientGetsItsOwnLogsAtItsOwnLevel() {
        McpClient chatty = daemon.connect("logs", Transport.SSE).logLevel("debug");
        McpClient terse = daemon.connect("logs", Transport.SSE).logLevel("error");

        chatty.text("log", "level", "info", "text", "for chatty");
        terse.text("log", "level", "info", "text", "below the level");
        terse.text("log", "level", "error", "text", "for terse");
        chatty.text("echo");

        assertThat(logs(chatty)).containsExactly("for chatty");
        assertThat(logs(terse)).containsExactly("for terse");
    }

    private static List<String> logs(McpClient client) {
        return client.received("notifications/message").stream()
                .map(log -> log.at("/params/data").asText())
                .toList();
    }

    @Test
    void questionsReachTheClientWhoseCallAskedThem() {
        List<McpClient> clients = IntStream.range(0, 6)
                .mapToObj(n -> daemon.client("questions", Transport.values()[n % 3])
                        .answering(
                                "elicitation/create",
                                question -> object(
                                        "action",
                                        "accept",
                                        "content",
                                        object(
                                                "name",
                                                n + " answers "
                                                        + question.get("message")
                                                                .asText())))
                        .open())
                .toList();
        // From a server's first question on, clients take turns.
        clients.getFirst().text("elicit");

        List<Pending> calls = IntStream.range(0, 6)
                .mapToObj(n -> clients.get(n).call("elicit", "text", "question " + n))
                .toList();

        for (int n = 0; n < 6; n++) {
            assertThat(Jsons.parse(calls.get(n).text()).at("/content/name").asText())
                    .isEqualTo(n + " answers question " + n);
        }
    }

    @Test
    void aTaskIsSeenOnlyByTheClientThatMadeIt() {
        McpClient owner = daemon.connect("everything");
        McpClient other = daemon.connect("everything", Transport.SSE);

        String task = owner.request(
                        "tools/call",
                        "name",
                        "simulate-research-query",
                        "arguments",
                        object("topic", "owls"),
                        "task",
                        object("ttl", 600_000))
                .result()
                .at("/task/taskId")
                .asText();

        assertThat(Jsons.each(owner.request("tasks/list").result().get("tasks"), "taskId"))
                .containsExactly(task);
        assertThat(other.request("tasks/list").result().get("tasks")).isEmpty();
        for (String method : List.of("tasks/get", "tasks/result", "tasks/cancel")) {
            assertThat(other.request(method, "taskId", task).error().get("code").asInt())
                    .isEqualTo(-32602);
        }
        assertThat(owner.request("tasks/result", "taskId", task).text()).contains("owls");
        assertThat(other.received().toString()).doesNotContain(task);
    }

    @ParameterizedTest
    @EnumSource
    void everyPageOfAListArrives(Transport transport) {
        assertThat(daemon.connect("pages", transport).tools())
                .doesNotHaveDuplicates()
                .contains("echo", "crash", "touch");
    }

    @Test
    void everyClientGoesOnAfterTheProcessIsKilled() {
        List<McpClient> clients = Stream.of(Transport.values())
                .map(transport -> daemon.connect("crash", transport).listen("mock://note"))
                .toList();
        long first = clients.getFirst().pid();
        Pending inFlight = clients.getLast().call("hold");
        clients.getLast().await("notifications/progress");

        Processes.kill(first);

        assertThat(inFlight.error().get("message").asText()).contains("unknown");
        assertThat(clients.stream().map(McpClient::pid).distinct())
                .singleElement()
                .isNotEqualTo(first);
        clients.getFirst().text("touch");
        clients.forEach(client -> client.await("notifications/resources/updated"));
    }

    @Test
    void theProcessStopsOnceItHasLingered() {
        long pid;
        try (McpClient client = daemon.connect("brief")) {
            pid = client.pid();
        }
        Processes.awaitGone(pid);
        assertThat(daemon.connect("brief").pid()).isNotEqualTo(pid);
    }
}
