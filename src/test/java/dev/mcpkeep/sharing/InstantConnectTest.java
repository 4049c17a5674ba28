package dev.mcpkeep.sharing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Recording;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A server that has been seen once is connected to and listed with no process. */
class InstantConnectTest {
    private final Sandbox sandbox = new Sandbox();
    private final Recording server = sandbox.recording("server");

    @AfterEach
    void stop() {
        sandbox.close();
    }

    @ParameterizedTest
    @CsvSource({"isolated, both", "shared, legacy"})
    void connectsAndListsWithNoProcessAlsoAfterARestart(String policy, String era) {
        ObjectNode definition =
                Servers.mock("--record", server, "--era", era, "--page-size", 10, "--instructions", "Be brief.");
        Daemon daemon =
                sandbox.config(Map.of("m", definition.put("sharing", policy))).serve();
        Map<Transport, List<String>> live = new EnumMap<>(Transport.class);
        for (Transport transport : Transport.values()) {
            try (McpClient client = daemon.connect("m", transport)) {
                live.put(transport, lists(client));
            }
        }
        daemon.restart();
        int starts = server.starts().size();

        List<McpClient> clients = new ArrayList<>();
        for (int n = 0; n < 21; n++) {
            Transport transport = Transport.values()[n % 3];
            McpClient client = daemon.connect("m", transport);
            clients.add(client);
            assertThat(client.handshake().path("instructions").asText()).isEqualTo("Be brief.");
            assertThat(lists(client)).isEqualTo(live.get(transport)).contains("echo", "touch", "greet", "note", "item");
        }
        assertThat(clients.getFirst().request("ping").result()).isEmpty();
        assertThat(daemon.connect("").tools()).contains("m__echo");
        assertThat(daemon.status("m").get("pids")).isEmpty();
        assertThat(server.starts()).hasSize(starts);

        List<McpClient> callers = policy.equals("shared") ? clients : clients.subList(0, 1);
        List<Pending> calls = callers.stream().map(client -> client.call("pid")).toList();
        assertThat(calls.stream().map(Pending::text).distinct()).hasSize(1);
        assertThat(server.starts()).hasSize(starts + 1);
    }

    private static List<String> lists(McpClient client) {
        List<String> names = new ArrayList<>(client.tools());
        names.addAll(Jsons.each(client.request("prompts/list").result().get("prompts"), "name"));
        names.addAll(Jsons.each(client.request("resources/list").result().get("resources"), "name"));
        names.addAll(
                Jsons.each(client.request("resources/templates/list").result().get("resourceTemplates"), "name"));
        return names;
    }

    @Test
    void aStoredListIsCorrectedOnceTheServerRuns() {
        Path script = sandbox.write(sandbox.path("script.json"), "{}");
        Daemon daemon = sandbox.config(Map.of("m", Servers.mock("--script", script, "--no-list-changed")))
                .serve();
        try (McpClient first = daemon.connect("m")) {
            first.tools();
        }
        sandbox.write(script, "{\"tool\": [\"newer\"]}");
        McpClient client = daemon.connect("m").listen();
        assertThat(client.handshake().at("/capabilities/tools/listChanged").asBoolean())
                .isTrue();
        assertThat(client.tools()).doesNotContain("newer");

        client.text("echo");

        client.await("notifications/tools/list_changed");
        assertThat(client.tools()).contains("newer");
    }

    @Test
    void aListThatOneClientChangedIsNotStored() {
        Daemon daemon = sandbox.config(Map.of("m", Servers.mock())).serve();
        McpClient changer = daemon.connect("m").listen();
        changer.tools();

        changer.text("change", "name", "mine");
        changer.await("notifications/tools/list_changed");

        assertThat(changer.tools()).contains("mine");
        assertThat(daemon.connect("m").tools()).doesNotContain("mine");
    }

    @Test
    void aCatalogServesOnlyWhatTheServerWouldSayAgain() {
        Recording empty = sandbox.recording("empty");
        Daemon daemon = sandbox.config(Map.of(
                        "m",
                        Servers.mock("--record", server, "--tool", "${TOOL}"),
                        "empty",
                        Servers.mock("--record", empty, "--only=")))
                .env("TOOL", "first")
                .serve();
        for (int n = 0; n < 2; n++) {
            daemon.connect("empty").tools();
            daemon.client("m", Transport.STREAMABLE).named("editor " + n).open().tools();
        }
        assertThat(empty.starts()).as("an empty tool list is not stored").hasSize(2);
        assertThat(server.starts())
                .as("the client's name is no part of the key")
                .hasSize(1);

        daemon.client("m", Transport.STREAMABLE)
                .capability("sampling", Jsons.object())
                .open()
                .tools();
        assertThat(server.starts()).as("its capabilities are").hasSize(2);

        sandbox.env("TOOL", "second");
        daemon.restart();
        assertThat(daemon.connect("m").tools())
                .as("so is the expanded definition")
                .contains("second");
    }

    @Test
    void aModernServersTtlHoldsWhileItRuns() {
        Daemon daemon = sandbox.config(Map.of(
                        "fresh",
                        Servers.mock("--era", "modern"),
                        "lasting",
                        Servers.mock("--era", "modern", "--ttl-ms", 3_600_000, "--record", server)))
                .serve();
        McpClient fresh = daemon.connect("fresh", Transport.MODERN);
        McpClient lasting = daemon.connect("lasting", Transport.MODERN);

        Stream.of(fresh, lasting).forEach(client -> client.text("change", "name", "unannounced", "quiet", true));

        Wait.untilAsserted(() -> assertThat(fresh.tools()).contains("unannounced"));
        assertThat(lasting.tools()).doesNotContain("unannounced");
        assertThat(server.messages("tools/list")).hasSize(1);
    }

    @Test
    void aClientThatGivesUpDoesNotAbortASlowStart() {
        Path ready = sandbox.path("ready");
        Daemon daemon = sandbox.config(Map.of(
                        "m",
                        Servers.mock("--record", server, "--wait-for", ready).put("sharing", "shared")))
                .serve();
        McpClient impatient = daemon.client("m", Transport.STREAMABLE);
        impatient.request(
                "initialize",
                "protocolVersion",
                "2025-11-25",
                "capabilities",
                Map.of(),
                "clientInfo",
                Map.of("name", "test", "version", "1"));
        Wait.until("the start", () -> !server.starts().isEmpty());

        impatient.vanish();
        daemon.status();
        sandbox.write(ready, "");

        assertThat(server.starts()).containsExactly(daemon.connect("m").pid());
    }
}
