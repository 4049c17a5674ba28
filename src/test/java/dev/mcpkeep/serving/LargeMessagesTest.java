package dev.mcpkeep.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Response;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Large messages, many at once, and clients that do not read. A small heap shows a missing bound with less traffic. */
class LargeMessagesTest {
    private static final int MB = 1_000_000;
    private static final int HEAP_MB = 384;

    private static Daemon daemon;

    @BeforeAll
    static void start() {
        daemon = new Sandbox()
                .env("MCPKEEP_JAVA_OPTS", "-Xmx" + HEAP_MB + "m")
                .config(Map.of("a", shared(), "b", shared(), "cut", shared().put("maxOutputBytes", 1000)))
                .serve();
    }

    private static ObjectNode shared() {
        return Servers.mock().put("sharing", "shared");
    }

    @AfterAll
    static void theMemoryIsGivenBackAfterwards() {
        try (Sandbox sandbox = daemon.sandbox()) {
            Wait.untilAsserted(() -> {
                String residentKb = sandbox.exec("ps", "-o", "rss=", "-p", daemon.pid())
                        .succeeds()
                        .out();
                assertThat(Long.parseLong(residentKb.strip())).isLessThan(200_000);
            });
        }
    }

    @AfterEach
    void memoryNeverRanOut() {
        assertThat(daemon.log()).doesNotContain("OutOfMemory");
    }

    @ParameterizedTest
    @EnumSource(Transport.class)
    void aResultOf24MegabytesArrivesWhole(Transport transport) {
        try (McpClient client = daemon.connect("a", transport)) {
            String text = client.text("big", "bytes", 24 * MB, "fill", "é€x");
            assertThat(text.equals("é€x".repeat(4 * MB))).isTrue();
        }
    }

    /** As a tree, this text would take more than the heap. */
    @ParameterizedTest
    @CsvSource({"a, 2025-03-26, big", "mcp, 2025-11-25, b__big"})
    void aResultNearTheLimitPassesAnOldRevisionAndTheMergedEndpoint(String server, String revision, String tool)
            throws IOException {
        try (McpClient client =
                daemon.client(server, Transport.STREAMABLE).revision(revision).open()) {
            String call = Rpcs.call("1", tool, "bytes", 66 * MB, "fill", "€" + "x".repeat(997));
            assertThat(bytesOfAnswer(client, call.getBytes(UTF_8))).isBetween(66L * MB, 66L * MB + 1000);
        }
    }

    @Test
    void requestsAndRepliesThatExceedTheHeapTogetherAllArrive() throws Exception {
        byte[] body = Rpcs.call("1", "echo", "text", "x".repeat(12 * MB)).getBytes(UTF_8);
        try (McpClient a = daemon.connect("a");
                McpClient b = daemon.connect("b")) {
            assertThat(atOnce(20, n -> () -> bytesOfAnswer(n % 2 == 0 ? a : b, body)))
                    .allSatisfy(received -> assertThat(received.get()).isBetween(12L * MB, 12L * MB + 1000));
        }
    }

    @Test
    void largeRepliesTakeTurnsOnAClassicStream() {
        try (McpClient client = daemon.connect("a", Transport.SSE)) {
            String text = "x".repeat(6 * MB);
            List<Pending> calls = Stream.generate(() -> client.call("echo", "text", text))
                    .limit(12)
                    .toList();
            assertThat(calls).allMatch(call -> call.text().equals(text));
        }
    }

    @Test
    void resultsThatAreCutWaitForTheDisk() {
        try (McpClient client = daemon.connect("cut")) {
            List<Pending> calls = Stream.generate(() -> client.call("big", "bytes", 12 * MB))
                    .limit(12)
                    .toList();
            assertThat(calls).allSatisfy(call -> assertThat(call.text()).contains("12000000 bytes"));
        }
    }

    @Test
    void batchesShareOneBoundOnTheRepliesThatTheyHoldBack() {
        String batch = "[" + Rpcs.call("1", "big", "bytes", 25 * MB) + "," + Rpcs.call("2", "hold") + "]";
        try (McpClient client =
                daemon.client("b", Transport.STREAMABLE).revision("2025-03-26").open()) {
            client.header("Accept", "application/json");
            List<Response> answers =
                    Stream.generate(() -> client.post(batch)).limit(3).toList();
            Wait.until("the batches", () -> client.json("info").path("held").asInt() == 3);
            client.text("release");
            assertThat(answers)
                    .map(answer -> answer.body().length() > 25 * MB ? "whole" : answer.body())
                    .filteredOn(body -> !body.equals("whole"))
                    .singleElement()
                    .asString()
                    .contains("no room", "held");
        }
    }

    @Test
    void aClientThatSitsOnALargeReplyGivesWayToOthers() throws IOException {
        String big = Rpcs.call("1", "big", "bytes", 35 * MB);
        try (McpClient client = daemon.connect("a");
                RawHttp one = new RawHttp(daemon);
                RawHttp two = new RawHttp(daemon)) {
            for (RawHttp stalled : List.of(one, two)) {
                stalled.send(RawHttp.postForJson(daemon, client, RawHttp.length(big)) + big)
                        .readUntil("\r\n\r\n");
            }
            assertThat(client.text("echo", "text", "small")).isEqualTo("small");
            assertThat(client.text("big", "bytes", MB)).hasSize(MB);
            Wait.untilAsserted(() -> assertThat(daemon.log()).contains("cut off a slow client: it read nothing"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAMABLE", "SSE"})
    void aClientThatStopsReadingAFloodIsCutOffAlone(Transport transport) throws IOException {
        String flood = Rpcs.call("1", "flood", "to", "progress", "count", 100_000, "bytes", 200)
                .replace("\"name\"", "\"_meta\":{\"progressToken\":1},\"name\"");
        long cuts = cuts();
        try (McpClient slow = daemon.connect("a", transport);
                McpClient other = daemon.connect("a", transport);
                RawHttp stalled = new RawHttp(daemon)) {
            if (transport == Transport.SSE) {
                String session = slow.http().build().uri().getQuery().replace("sessionId=", "");
                stalled.send(RawHttp.head(
                                "GET /a/sse",
                                "X-Mcpkeep-Token: " + daemon.token(),
                                "Last-Event-ID: earlier-1.2.s." + session))
                        .readUntil("event: endpoint");
                assertThat(slow.post(flood).status()).isEqualTo(202);
            } else {
                stalled.send(RawHttp.post(daemon, slow, RawHttp.length(flood)) + flood);
            }

            Wait.until("the cut", () -> other.text("echo", "text", "on").equals("on") && cuts() > cuts);

            assertThat(stalled.skipRest()).isLessThan(20L * MB);
            assertThat(other.received("notifications/progress")).isEmpty();
        }
    }

    private static long cuts() {
        return daemon.log().lines().filter(line -> line.contains("MiB behind")).count();
    }

    private static long bytesOfAnswer(McpClient client, byte[] body) throws IOException {
        try (RawHttp raw = new RawHttp(daemon)) {
            raw.send(RawHttp.postForJson(daemon, client, "Content-Length: " + body.length, "Connection: close"));
            return raw.send(body).skipRest();
        }
    }

    private static List<Future<Long>> atOnce(int count, IntFunction<Callable<Long>> task) throws InterruptedException {
        try (ExecutorService senders = Executors.newVirtualThreadPerTaskExecutor()) {
            return senders.invokeAll(IntStream.range(0, count).mapToObj(task).toList());
        }
    }
}
