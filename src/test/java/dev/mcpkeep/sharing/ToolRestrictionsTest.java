package dev.mcpkeep.sharing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Recording;
import dev.mcpkeep.testing.Response;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code tools} and {@code maxOutputBytes} hold on a server's own endpoint and on the merged one. */
class ToolRestrictionsTest {
    private static Daemon daemon;
    private static Recording server;

    @BeforeAll
    static void start() {
        Sandbox sandbox = new Sandbox();
        server = sandbox.recording("server");
        ObjectNode definition = Servers.mock(
                        "--tools",
                        200,
                        "--page-size",
                        50,
                        "--record",
                        server,
                        "--describe",
                        "{\"reply\":{\"outputSchema\":{\"type\":\"object\"}}}")
                .put("sharing", "shared")
                .put("maxOutputBytes", 2000);
        definition.set("tools", Jsons.json("{allow: ['echo', 'tool_19?'], deny: ['*5', '*7']}"));
        ObjectNode denying = definition.deepCopy().set("tools", Jsons.json("{deny: ['pid']}"));
        daemon = sandbox.config(Map.of(
                        "m",
                        definition,
                        "denying",
                        denying,
                        "tasks",
                        Servers.mock("--era", "modern").put("maxOutputBytes", 2000)))
                .serve();
        Stream.of(Transport.values())
                .forEach(transport -> daemon.connect("m", transport).tools());
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    @ParameterizedTest
    @CsvSource({"m, '', STREAMABLE", "m, '', SSE", "m, '', MODERN", "'', m__, STREAMABLE", "'', m__, MODERN"})
    void hiddenToolsAreNeitherListedNorRun(String endpoint, String prefix, Transport transport) {
        McpClient client = daemon.client(endpoint, transport).query("servers=m").open();

        assertThat(client.tools())
                .hasSize(9)
                .contains(prefix + "echo", prefix + "tool_199")
                .doesNotContain(prefix + "tool_195");
        assertThat(client.text(prefix + "tool_199")).isEqualTo("tool_199");
        for (String hidden : List.of("tool_195", "crash")) {
            assertThat(client.call(prefix + hidden).error().get("code").asInt()).isEqualTo(-32602);
            assertThat(server.calls(hidden)).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'method':'tools/call','params':{'name':'p\\u0069d'}",
                "'method':'tools\\/call','params':{'n\\u0061me':'pid'}",
                "'method':'tools/call','params':{'name':['pid']}",
                "'method':'tools/call','params':{'name':'echo','name':'pid'}",
                "'method':'tools/call','params':{'name':'echo'},'params':{'name':'pid'}",
                "'method':'mock/echo','method':'tools/call','params':{'name':'pid'}"
            })
    void aHiddenToolIsRefusedHoweverTheRequestIsSpelled(String members) {
        try (McpClient client = daemon.connect("denying")) {
            Response response = client.post(("{'jsonrpc':'2.0','id':1," + members + "}").replace('\'', '"'));
            response.body();

            assertThat(response.messages()).singleElement().matches(reply -> reply.has("error"));
            assertThat(server.calls("pid")).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"m, '', STREAMABLE", "m, '', SSE", "m, '', MODERN", "'', m__, STREAMABLE", "'', m__, MODERN"})
    void aLongResultKeepsHeadAndTailAndNamesAFileWithTheWhole(String endpoint, String prefix, Transport transport) {
        McpClient client = daemon.connect(endpoint, transport);
        String whole = "head" + "😀é".repeat(5000) + "tail";

        String capped = client.text(prefix + "echo", "text", whole);

        assertThat(capped).startsWith("head😀").endsWith("étail").doesNotContain("\uFFFD");
        assertThat(capped.getBytes(UTF_8).length).isLessThanOrEqualTo(2000);
        Matcher file = Pattern.compile(Pattern.quote(daemon.sandbox().stateDir().toString()) + "[\\w/.-]*\\w")
                .matcher(capped);
        assertThat(file.find()).as("a file is named in %s", capped).isTrue();
        Wait.untilAsserted(
                () -> assertThat(Path.of(file.group())).content(UTF_8).isEqualTo(whole));
        assertThat(client.text(prefix + "echo", "text", "short")).isEqualTo("short");
    }

    @Test
    void aCallWithNoIdNeverReachesTheServer() {
        try (McpClient client = daemon.connect("denying")) {
            client.text("echo");
            client.notification("tools/call", "name", "pid");
            client.text("echo");

            assertThat(server.calls("pid")).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {content:[{type:'resource',resource:{uri:'a:b',text:'LONG'}}]}                          | /content/0/resource/text
            {content:[{type:'resource',resource:{uri:'a:b',text:'LONG'}},{type:'text',text:'two'}]} | /content/0/text
            {content:[{type:'text',text:'LONG'}],structuredContent:{text:'LONG'}}                   | /structuredContent/text
            {content:[{type:'text',text:'50 rows'}],structuredContent:{rows:[ROWS]}}                | /content/0/text
            {structuredContent:{rows:[ROWS]}}                                                       | /content/0/text
            """)
    void textIsCappedWhereverAResultHoldsIt(String shape, String note) {
        String whole =
                shape.replace("LONG", "x".repeat(20_000) + "tail").replace("ROWS", "'row',".repeat(5000) + "'tail'");
        try (McpClient client = daemon.connect("denying")) {
            JsonNode result = client.call("reply", "result", Jsons.json(whole)).result();

            assertThat(result.toString()).hasSizeLessThan(4200);
            assertThat(result.at(note).asText()).contains("The whole is in", "tail");
            assertThat(client.request("tools/list").result().findValues("outputSchema"))
                    .isEmpty();
        }
    }

    @Test
    void theResultOfAModernTaskIsCapped() {
        McpClient client = daemon.connect("tasks", Transport.MODERN);

        JsonNode task = client.request("tasks/get", "taskId", "t", "text", "x".repeat(20_000))
                .result();

        assertThat(task.at("/result/content/0/text").asText())
                .hasSizeLessThan(2001)
                .contains("The whole is in");
    }
}
