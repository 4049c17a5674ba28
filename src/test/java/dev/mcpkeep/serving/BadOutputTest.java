package dev.mcpkeep.serving;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Servers that print what they should not or more than they may. */
class BadOutputTest {
    private static final int MB = 1_000_000;

    private static Daemon daemon;

    @BeforeAll
    static void start() {
        daemon = new Sandbox()
                .env("MCP_LOG_MAX_BYTES", "200000")
                .config(Map.of(
                        "m", Servers.mock(),
                        "noisy", Servers.mock("--banner", "--crlf"),
                        "bytewise", Servers.mock("--bytewise", "--only", "echo"),
                        "capped", Servers.mock().put("maxMessageBytes", MB)))
                .serve();
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void noiseGoesToTheLogAlone(Transport transport) {
        try (McpClient client = daemon.connect("noisy", transport).listen()) {
            assertThat(client.text("noise")).isEqualTo("noisy");

            assertThat(client.received()).allMatch(message -> message.has("jsonrpc"));
            Wait.untilAsserted(() -> assertThat(daemon.command().err()).contains("[INFO] noise on stdout"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void charactersWrittenByteByByteArriveWhole(Transport transport) {
        try (McpClient client = daemon.connect("bytewise", transport)) {
            assertThat(client.text("echo", "text", "é€😀\u2028")).isEqualTo("é€😀\u2028");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void duplicateAndUnaskedRepliesAreDropped(Transport transport) {
        String reply =
                "{\"jsonrpc\":\"2.0\",\r\"id\":%s,\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"%s\"}]}}";
        try (McpClient client = daemon.connect("m", transport).listen()) {
            List<String> lines = List.of(
                    reply.formatted(999_999, "stray"),
                    reply.formatted("$ID", "first"),
                    reply.formatted("$ID", "stray"));

            assertThat(client.text("raw", "lines", lines)).isEqualTo("first");

            assertThat(client.text("echo", "text", "next")).isEqualTo("next");
            assertThat(client.received().toString()).doesNotContain("stray", "written");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void aReplyOverTheCapFailsOnlyItsCall(Transport transport) {
        try (McpClient client = daemon.connect("capped", transport)) {
            long pid = client.pid();

            assertThat(client.call("big", "bytes", 3 * MB).error().toString()).contains("maxMessageBytes");

            assertThat(client.pid()).isEqualTo(pid);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void aStderrFloodBlocksNothingAndTheLogRollsOver(Transport transport) {
        try (McpClient client = daemon.connect("m", transport)) {
            assertThat(client.text("flood", "to", "stderr", "count", 10_000, "bytes", 1000))
                    .isEqualTo("flooded");
            Wait.untilAsserted(() -> assertThat(daemon.sandbox().stateDir().resolve("bridge.log.1"))
                    .content()
                    .contains("[m] ", "xxxx")
                    .hasSizeLessThan(210_000));
            assertThat(daemon.log()).hasSizeLessThan(210_000);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void aReplyThatIsBrokenOrTooDeepFailsOnlyItsCall(Transport transport) {
        try (McpClient client = daemon.connect("m", transport)) {
            long pid = client.pid();
            for (String result : List.of("{\"a\":NaN}", "[".repeat(600) + "]".repeat(600), "7", "{\"\\ud800\":1}")) {
                String line = "{\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":" + result + "}";
                assertThat(client.call("raw", "lines", List.of(line), "reply", false)
                                .error()
                                .path("message")
                                .asText())
                        .contains("server's");
            }
            assertThat(client.pid()).isEqualTo(pid);
        }
    }
}
