package dev.mcpkeep.translation;

import static dev.mcpkeep.testing.Jsons.json;
import static dev.mcpkeep.testing.Jsons.object;
import static dev.mcpkeep.testing.McpClient.META;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Processes;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which revision each side is spoken to in, and what still changes within one era. */
class ErasTest {
    private static Sandbox sandbox;
    private static Daemon daemon;

    @BeforeAll
    static void start() {
        sandbox = new Sandbox();
        Map<String, ObjectNode> servers = new HashMap<>(Map.of(
                "both",
                Servers.mock("--era", "both").put("sharing", "shared"),
                "isolated",
                Servers.mock("--era", "modern"),
                "replaced",
                Servers.mock("--era", "modern").put("sharing", "shared").put("probationMs", 0),
                "forced-legacy",
                Servers.mock("--era", "both").put("protocol", "legacy"),
                "forced-modern",
                Servers.mock("--era", "both").put("protocol", "modern"),
                "broken",
                Servers.mock("--fail-start", "no licence")));
        for (String reaction : List.of("exit", "silent", "invalid")) {
            servers.put(reaction, Servers.mock("--on-discover", reaction, "--record", sandbox.recording(reaction)));
        }
        daemon = sandbox.config(servers).serve();
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    @ParameterizedTest
    @CsvSource({
        "both, STREAMABLE, legacy",
        "both, MODERN, modern",
        "forced-legacy, MODERN, legacy",
        "forced-modern, STREAMABLE, modern"
    })
    void aServerGetsTheClientsEraUnlessOneIsSet(String server, Transport transport, String era) {
        assertThat(daemon.connect(server, transport).json("info").get("era").asText())
                .isEqualTo(era);
    }

    @ParameterizedTest
    @ValueSource(strings = {"exit", "silent", "invalid"})
    void aServerThatCannotTakeDiscoveryIsServedAsLegacyAndNotAskedAgain(String server) {
        assertThat(daemon.connect(server, Transport.MODERN)
                        .json("info")
                        .get("era")
                        .asText())
                .isEqualTo("legacy");
        daemon.connect(server, Transport.MODERN).text("echo");

        assertThat(sandbox.recording(server).messages("server/discover")).hasSize(1);
        assertThat(daemon.status(server).at("/spawn/failures").asInt(-1)).isZero();
        assertThat(daemon.status(server).get("lastError").isNull()).isTrue();
    }

    @Test
    void aFailingServerSaysNothingOfOurEra() {
        Pending discovery = daemon.client("broken", Transport.MODERN).request("server/discover");

        assertThat(discovery.error().get("message").asText()).contains("no licence");
        assertThat(discovery.response().status()).isEqualTo(503);
    }

    @Test
    void theUrlCanDeclineTheNewEra() {
        Pending discovery =
                daemon.client("both", Transport.MODERN).query("era=legacy").request("server/discover");

        assertThat(discovery.response().status()).isEqualTo(400);
        assertThat(discovery.error().get("code").asInt()).isNotIn(-32020, -32021, -32022);
        assertThat(daemon.client("both", Transport.STREAMABLE)
                        .query("era=legacy")
                        .open()
                        .text("echo", "text", "hi"))
                .isEqualTo("hi");
    }

    @Test
    void withNoHeaderAClientIsKnownByItsName() {
        long pid = anonymous("one").pid();

        assertThat(anonymous("one").pid()).isEqualTo(pid);
        assertThat(anonymous("two").pid()).isNotEqualTo(pid);
    }

    private static McpClient anonymous(String name) {
        return daemon.client("isolated", Transport.MODERN)
                .withoutHeader("Mcpkeep-Client")
                .named(name);
    }

    @Test
    void aModernServersOwnStateAndKeysPassUntouched() {
        McpClient client = Asked.answeringAll(daemon.client("both", Transport.MODERN));

        assertThat(client.json("ask", "rounds", List.of(object("a", Asked.FORM), object("b", Asked.SAMPLE))))
                .isEqualTo(object("a", Asked.ACCEPTED, "b", Asked.SAMPLED));
        assertThat(client.received().stream()
                        .filter(message -> message.has("result"))
                        .flatMap(reply -> reply.at("/result/inputRequests").propertyStream())
                        .map(Map.Entry::getKey))
                .containsExactly("a", "b");
    }

    @Test
    void aRetryReturnsToTheProcessThatIssuedItsState() {
        McpClient client = daemon.client("replaced", Transport.MODERN).capability("elicitation", object());
        long issuer = client.pid();
        JsonNode state = client.call("elicit").result().get("requestState");

        daemon.admin("/admin/recycle/replaced", "");
        Wait.until("the new process", () -> client.pid() != issuer);

        Pending retry = client.request(
                "tools/call", "name", "elicit", "requestState", state, "inputResponses", object("q0", Asked.ACCEPTED));
        assertThat(Jsons.parse(retry.text())).isEqualTo(Asked.ACCEPTED);
        Processes.awaitGone(issuer);
    }

    @Test
    void aModernTaskBelongsToTheClientThatMadeIt() {
        McpClient owner =
                daemon.client("both", Transport.MODERN).capability("extensions", object(META + "tasks", object()));

        JsonNode task = owner.call("reply", "result", json("{resultType: 'task', taskId: 't1', status: 'working'}"))
                .result();

        assertThat(task.get("taskId").asText()).isEqualTo("t1");
        assertThat(daemon.client("both", Transport.MODERN)
                        .request("tasks/get", "taskId", "t1")
                        .error()
                        .get("code")
                        .asInt())
                .isEqualTo(-32602);
        assertThat(owner.request("tasks/get", "taskId", "t1")
                        .result()
                        .at("/result/content/0/text")
                        .asLong())
                .isEqualTo(owner.pid());
    }

    @ParameterizedTest
    @CsvSource({"2024-11-05, resource, text", "2025-03-26, audio, text", "2025-06-18, audio, resource_link"})
    void contentThatARevisionLacksBecomesSomethingItHas(String revision, String audioType, String linkType) {
        try (McpClient client =
                daemon.client("both", Transport.STREAMABLE).revision(revision).open()) {
            JsonNode content = client.call(
                            "reply",
                            "result",
                            json(
                                    "{content: [{type: 'audio', mimeType: 'audio/wav', data: 'UklG'}, {type: 'resource_link', name: 'n', uri: 'mock://note'}]}"))
                    .result()
                    .get("content");

            assertThat(Jsons.each(content, "type")).containsExactly(audioType, linkType);
            assertThat(content.toString()).contains("UklG", "audio/wav", "mock://note");
        }
    }

    @Test
    void structuredContentIsAlsoTextForARevisionThatLacksIt() {
        try (McpClient client = daemon.client("both", Transport.STREAMABLE)
                .revision("2025-03-26")
                .open()) {
            assertThat(client.text("reply", "result", json("{content: [], structuredContent: {sum: 5}}")))
                    .isEqualTo("{\"sum\":5}");
        }
    }
}
