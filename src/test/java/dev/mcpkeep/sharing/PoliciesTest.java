package dev.mcpkeep.sharing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Processes;
import dev.mcpkeep.testing.Recording;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.nio.file.Path;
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
import org.junit.jupiter.params.provider.FieldSource;

/** Which process a client gets, and when processes start and stop. */
class PoliciesTest {
    private static final List<String> POLICIES = List.of("isolated", "pool", "shared");

    private static Sandbox sandbox;
    private static Daemon daemon;

    @BeforeAll
    static void start() {
        sandbox = new Sandbox().env("MCP_POOL_ADVICE_MS", "1");
        Map<String, ObjectNode> servers = new HashMap<>(Map.of(
                "isolated",
                Servers.mock(),
                "advised",
                Servers.mock(),
                "pool",
                recorded("pool").put("sharing", "pool").put("minWarm", 2),
                "eager",
                recorded("eager").put("sharing", "shared").put("lazy", false)));
        for (String policy : POLICIES) {
            servers.put(
                    "project-" + policy,
                    Servers.mock("${workspaceFolder}/data")
                            .put("sharing", policy)
                            .put("scope", "project"));
        }
        daemon = sandbox.config(servers).serve();
    }

    private static ObjectNode recorded(String name) {
        return Servers.mock("--record", sandbox.recording(name));
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    @ParameterizedTest
    @EnumSource
    void anIsolatedClientKeepsAProcessOfItsOwn(Transport transport) {
        try (McpClient a = daemon.connect("isolated", transport);
                McpClient b = daemon.connect("isolated", transport)) {
            assertThat(List.of(a.text("count"), a.text("count"), b.text("count")))
                    .containsExactly("1", "2", "1");
        }
    }

    @Test
    void aPoolHandsOutWarmProcessesAndRefills() {
        Recording pool = sandbox.recording("pool");
        Wait.until("two spares", () -> pool.starts().size() == 2 && warm() == 2);
        List<Long> spares = pool.starts();

        McpClient client = daemon.connect("pool");
        long taken = client.pid();

        assertThat(spares).contains(taken);
        Wait.until("a refill after the take", () -> pool.starts().size() == 3 && warm() == 2);
        Processes.kill(pool.starts().getLast());
        Wait.until("a refill after the death", () -> pool.starts().size() == 4 && warm() == 2);
        assertThat(daemon.connect("pool").pid()).isNotEqualTo(taken);
        assertThat(daemon.status("pool").at("/spawn/warmAdoptions").asInt()).isEqualTo(2);
        client.close();
        Processes.awaitGone(taken);
    }

    private static int warm() {
        return daemon.status("pool").get("warm").asInt();
    }

    @Test
    void coldStartsAreCountedAndAPoolIsAdvisedButNotMade() {
        IntStream.range(0, 3).forEach(_ -> daemon.connect("advised").pid());

        JsonNode status = daemon.status("advised");
        assertThat(Stream.of("attempts", "total", "sessionStarts", "samples")
                        .map(count -> status.get("spawn").get(count).asInt()))
                .containsOnly(3);
        assertThat(status.at("/spawn/p50Ms").asLong())
                .isBetween(1L, status.at("/spawn/maxMs").asLong());
        assertThat(status.at("/advice/suggest")).isEqualTo(Jsons.json("{sharing: 'pool', minWarm: 3}"));
        assertThat(status.get("sharing").asText()).isEqualTo("isolated");
        assertThat(status.get("pids")).hasSize(3);
    }

    @Test
    void aServerThatIsNotLazyRunsWithNoClientAndComesBack() {
        Recording eager = sandbox.recording("eager");
        Wait.until(
                "the start", () -> !eager.messages("notifications/initialized").isEmpty());

        Processes.kill(eager.starts().getFirst());

        Wait.until("the restart", () -> eager.starts().size() == 2);
        assertThat(daemon.connect("eager").pid()).isEqualTo(eager.starts().getLast());
    }

    @ParameterizedTest
    @FieldSource("POLICIES")
    void aProjectServerRunsInTheClientsProject(String policy) {
        String server = "project-" + policy;
        Path a = sandbox.folder("project a");
        Path b = sandbox.folder("project b");

        JsonNode byHeader = daemon.client(server, Transport.MODERN)
                .header("Mcpkeep-Project", a.toString())
                .open()
                .json("info");
        JsonNode byRoots =
                daemon.client(server, Transport.STREAMABLE).roots(a, b).open().json("info");
        JsonNode other = daemon.client(server, Transport.SSE)
                .header("Mcpkeep-Project", b.toString())
                .open()
                .json("info");

        assertThat(Stream.of(byHeader, byRoots, other)
                        .map(info -> Path.of(info.get("cwd").asText())))
                .containsExactly(a, a, b);
        assertThat(other.at("/args/0").asText()).isEqualTo(b + "/data");
        assertThat(byHeader.get("pid").equals(byRoots.get("pid")))
                .as("one process for one project")
                .isEqualTo(policy.equals("shared"));
    }

    @Test
    void aClientWithNoProjectIsToldHowToNameOne() {
        assertThatThrownBy(() -> daemon.connect("project-shared").pid()).hasMessageContaining("Mcpkeep-Project");
    }
}
