package dev.mcpkeep.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Servers that print what they should not or a great deal, and clients that do not read it. */
class BadOutputTest {
    private static final int MB = 1_000_000;

    private static Daemon daemon;

    @BeforeAll
    static void start() {
        daemon = Daemon.serving(Map.of(
                "m", Servers.mock(),
                "shared", Servers.mock().put("sharing", "shared"),
                "noisy", Servers.mock("--banner", "--crlf"),
                "bytewise", Servers.mock("--bytewise", "--only", "echo"),
                "capped", Servers.mock().put("maxMessageBytes", MB)));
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
            Wait.untilAsserted(() -> assertThat(daemon.log()).contains("[INFO] noise on stdout"));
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

    @Test
    void aStderrFloodBlocksNothing() {
        try (McpClient client = daemon.connect("m")) {
            assertThat(client.text("flood", "to", "stderr", "count", 20_000, "bytes", 1000))
                    .isEqualTo("flooded");
        }
    }

    @ParameterizedTest
    @EnumSource(Transport.class)
    void aResultOf24MegabytesArrivesWhole(Transport transport) {
        try (McpClient client = daemon.connect("shared", transport)) {
            String text = client.text("big", "bytes", 24 * MB, "fill", "é€x");

            assertThat(text.equals("é€x".repeat(4 * MB))).isTrue();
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

    /** Together they are more than the daemon's heap. */
    @Test
    void manyLargeMessagesAtOnceAllArrive() throws Exception {
        byte[] body = Rpcs.call("1", "echo", "text", "x".repeat(16 * MB)).getBytes(UTF_8);
        try (McpClient client = daemon.connect("shared").header("Accept", "application/json");
                ExecutorService senders = Executors.newVirtualThreadPerTaskExecutor()) {
            Callable<Long> echo = () -> {
                try (RawHttp raw = new RawHttp(daemon)) {
                    raw.send(RawHttp.post(daemon, client, "Content-Length: " + body.length, "Connection: close")
                            .replace(", text/event-stream", ""));
                    return raw.send(body).skipRest();
                }
            };

            for (var received : senders.invokeAll(Collections.nCopies(20, echo))) {
                assertThat(received.get()).isBetween(16L * MB, 16L * MB + 1000);
            }
        }
    }

    @Test
    void aClientThatStopsReadingIsCutOffAlone() throws IOException {
        try (McpClient slow = daemon.connect("shared");
                McpClient other = daemon.connect("shared");
                RawHttp stalled = new RawHttp(daemon)) {
            String flood = Rpcs.call("1", "flood", "to", "progress", "count", 100_000, "bytes", 200)
                    .replace("\"name\"", "\"_meta\":{\"progressToken\":1},\"name\"");

            stalled.send(RawHttp.post(daemon, slow, RawHttp.length(flood)) + flood);

            Wait.until(
                    "the cut",
                    () -> other.text("echo", "text", "on").equals("on")
                            && daemon.log().contains("cut off a slow client"));
            assertThat(stalled.skipRest()).isLessThan(20L * MB);
            assertThat(slow.text("echo", "text", "back")).isEqualTo("back");
        }
    }
}
