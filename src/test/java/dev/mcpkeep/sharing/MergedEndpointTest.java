package dev.mcpkeep.sharing;

import static dev.mcpkeep.testing.Jsons.each;
import static dev.mcpkeep.testing.Jsons.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code /mcp}: all servers as one. */
class MergedEndpointTest {
    private static final String LONG_TOOL = "a_tool_whose_name_is_far_too_long_for_most_of_the_editors_";

    private static Sandbox sandbox;
    private static Daemon daemon;

    @BeforeAll
    static void start() {
        sandbox = new Sandbox();
        daemon = sandbox.config(Map.of(
                        "old",
                        mock("old", "--instructions", "Use the old ways.", "--page-size", 9),
                        "new",
                        mock("new", "--instructions", "Use the new ways.", "--era", "modern"),
                        "long",
                        mock("long", "--only=", "--tool", LONG_TOOL + 1, "--tool", LONG_TOOL + 2),
                        "文件",
                        mock("first", "--only=echo"),
                        "笔记",
                        mock("second", "--fail-start", "no licence"),
                        "slow",
                        mock("slow", "--wait-for", sandbox.path("ready")),
                        "files",
                        Servers.reference("filesystem", sandbox.folder("configured"))
                                .put("sharing", "shared"),
                        "project",
                        mock("project").put("scope", "project"),
                        "broken",
                        mock("broken", "--fail-start", "no licence")))
                .serve();
        // A server that was never seen may miss the first merged list on a loaded machine.
        for (String server : List.of("old", "new", "long")) {
            Stream.of(Transport.values())
                    .forEach(transport -> daemon.connect(server, transport).tools());
        }
    }

    private static ObjectNode mock(String name, Object... options) {
        return Servers.mock(Stream.concat(Stream.of("--name", name), Stream.of(options))
                        .toArray())
                .put("sharing", "shared");
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    private static McpClient merged(Transport transport, String servers) {
        return daemon.client("", transport).query("servers=" + servers);
    }

    @ParameterizedTest
    @EnumSource
    void namesAndRoutesEverythingByServer(Transport transport) {
        try (McpClient client = merged(transport, "old,new").open()) {
            assertThat(client.handshake().path("instructions").asText())
                    .contains("## old\n\nUse the old ways.", "## new\n\nUse the new ways.");
            assertThat(client.tools())
                    .isSorted()
                    .contains("old__echo", "old__touch", "new__echo")
                    .noneMatch(name -> name.startsWith("long"));
            assertThat(client.json("old__info").get("era").asText()).isEqualTo("legacy");
            assertThat(client.json("new__info").get("era").asText()).isEqualTo("modern");
            assertThat(client.call("long__echo").error().get("code").asInt()).isEqualTo(-32602);

            assertThat(each(client.request("prompts/list").result().get("prompts"), "name"))
                    .containsExactly("new__greet", "old__greet");
            assertThat(client.request("prompts/get", "name", "new__greet")
                            .result()
                            .toString())
                    .contains("from new");
            assertThat(completion(client, object("type", "ref/prompt", "name", "old__greet")))
                    .isEqualTo("x-old");

            assertThat(each(client.request("resources/list").result().get("resources"), "uri"))
                    .containsExactlyInAnyOrder("old://note", "new://note");
            for (String uri : List.of("old://note", "new://note", "old://item/4", "new://item/4")) {
                assertThat(client.request("resources/read", "uri", uri)
                                .result()
                                .at("/contents/0/text")
                                .asText())
                        .isEqualTo("text of " + uri);
            }
            assertThat(completion(client, object("type", "ref/resource", "uri", "new://item/{id}")))
                    .isEqualTo("x-new");
        }
    }

    private static String completion(McpClient client, ObjectNode ref) {
        return client.request("completion/complete", "ref", ref, "argument", object("name", "id", "value", "x"))
                .result()
                .at("/completion/values/0")
                .asText();
    }

    @ParameterizedTest
    @EnumSource
    void carriesProgressQuestionsAndUpdates(Transport transport) {
        ObjectNode answer = object("action", "accept", "content", object("name", "Ada"));
        try (McpClient client = merged(transport, "old,new")
                .answering("elicitation/create", _ -> answer)
                .open()
                .listen("old://note")) {
            client.text("new__sleep", "steps", 2);
            assertThat(client.received("notifications/progress")).hasSize(2);

            assertThat(client.json("old__elicit")).isEqualTo(answer);
            assertThat(client.json("new__elicit")).isEqualTo(answer);

            client.text("old__touch", "uri", "old://note");
            assertThat(client.await("notifications/resources/updated")
                            .at("/params/uri")
                            .asText())
                    .isEqualTo("old://note");
        }
    }

    @ParameterizedTest
    @EnumSource
    void carriesLogsAndCancellation(Transport transport) {
        try (McpClient client = merged(transport, "old,new").open().logLevel("warning")) {
            client.text("old__log", "level", "info", "text", "quiet");
            client.text("old__log", "level", "error", "text", "loud");
            assertThat(client.received("notifications/message"))
                    .extracting(log -> log.at("/params/data").asText())
                    .containsExactly("loud");

            // On the other server, as a cancelled call makes log messages doubtful for a while.
            int earlier = client.json("new__info").get("cancelled").asInt();
            Pending call = client.call("new__wait", "file", sandbox.path("never"));
            client.await("notifications/progress");
            client.cancel(call);
            Wait.until(
                    "the cancellation",
                    () -> client.json("new__info").get("cancelled").asInt() > earlier);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "MODERN"})
    void eachServerGetsTheClientsRootsAndProject(Transport transport) {
        Path folder = sandbox.folder(transport.name());
        try (McpClient client = merged(transport, "files,project")
                .roots(folder)
                .header("Mcpkeep-Project", folder.toString())
                .open()) {
            Wait.until(
                    "both servers",
                    () -> client.tools().containsAll(List.of("files__list_allowed_directories", "project__info")));

            assertThat(client.json("project__info").get("cwd").asText()).isEqualTo(folder.toString());
            Wait.untilAsserted(() -> assertThat(client.text("files__list_allowed_directories")
                            .lines()
                            .skip(1))
                    .containsExactly(folder.toString()));
        }
    }

    @Test
    void shortensLongNamesStably() {
        McpClient client = merged(Transport.STREAMABLE, "long").open();
        List<String> names = client.tools();

        assertThat(names).hasSize(2).allMatch(name -> name.length() <= 48 && name.startsWith("long__"));
        assertThat(names.stream().map(name -> client.text(name)))
                .containsExactlyInAnyOrder(LONG_TOOL + 1, LONG_TOOL + 2);
        assertThat(merged(Transport.MODERN, "old,long").open().tools()).containsAll(names);
    }

    @Test
    void serversWithOnePrefixNeverTakeEachOthersNames() {
        McpClient client = merged(Transport.STREAMABLE, "%E6%96%87%E4%BB%B6,%E7%AC%94%E8%AE%B0")
                .open();

        Wait.untilAsserted(
                () -> assertThat(client.tools()).singleElement().asString().matches("____echo_\\w{8}"));
        assertThat(client.text(client.tools().getFirst(), "text", "hi")).isEqualTo("hi");
    }

    @Test
    void aSlowOrBrokenServerDoesNotHoldTheListAndJoinsLater() {
        McpClient client =
                merged(Transport.STREAMABLE, "old,new,slow,broken").open().listen();
        assertThat(client.tools()).contains("old__echo", "new__echo").doesNotContain("slow__echo", "broken__echo");
        int earlier = client.received("notifications/tools/list_changed").size();

        sandbox.write(sandbox.path("ready"), "");

        Wait.until(
                "list_changed",
                () -> client.received("notifications/tools/list_changed").size() > earlier);
        assertThat(client.tools()).contains("slow__echo");
        Wait.untilAsserted(() ->
                assertThat(daemon.status("broken").get("lastError").asText()).contains("no licence"));
    }

    @Test
    void aSessionOutlivesTheDaemonAndFollowsTheConfig() {
        try (Daemon own = Daemon.serving(Map.of("a", Servers.mock(), "b", Servers.mock()))) {
            own.connect("a").tools();
            McpClient client =
                    own.client("", Transport.STREAMABLE).query("servers=a").open();
            client.text("a__echo");

            own.kill();
            own.start();

            assertThat(client.text("a__echo", "text", "again")).isEqualTo("again");
            assertThat(client.tools()).allMatch(name -> name.startsWith("a__"));
            assertThat(own.status("b").at("/spawn/total").asInt(-1)).isZero();

            McpClient all = own.connect("").listen();
            ObjectNode restricted = Servers.mock().set("tools", Jsons.json("{allow: ['echo']}"));
            own.sandbox().config(Map.of("a", restricted, "c", Servers.mock("--only=pid")));

            Wait.untilAsserted(() -> assertThat(all.tools()).containsExactly("a__echo", "c__pid"));
            all.await("notifications/tools/list_changed");
            assertThat(all.call("a__pid").error().get("code").asInt()).isEqualTo(-32602);
        }
    }
}
