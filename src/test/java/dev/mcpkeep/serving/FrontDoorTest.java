package dev.mcpkeep.serving;

import static dev.mcpkeep.serving.RawHttp.ask;
import static dev.mcpkeep.serving.RawHttp.head;
import static dev.mcpkeep.serving.RawHttp.length;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who gets in, and what becomes of requests that are not as they should be. */
class FrontDoorTest {
    private static final int MAX_BYTES = 100_000;

    private static Daemon daemon;
    private static McpClient client;
    private static String bearer;

    @BeforeAll
    static void start() {
        daemon = Daemon.serving(Map.of(
                "m", Servers.mock().put("maxMessageBytes", MAX_BYTES).put("sharing", "shared"),
                "mon café+1", Servers.mock().put("sharing", "shared")));
        client = daemon.connect("m");
        bearer = "Authorization: Bearer " + daemon.token();
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    @AfterEach
    void nobodyElseWasHarmed() {
        assertThat(client.text("echo", "text", "still here")).isEqualTo("still here");
    }

    @Test
    void statusIsOpenAndHoldsNoSecret() throws IOException {
        RawHttp.Answer status = ask(daemon, "GET /status");

        assertThat(status.json().path("service").asText()).isEqualTo("mcpkeep");
        assertThat(status.json().path("port").asInt()).isEqualTo(daemon.port());
        assertThat(status.json().path("servers")).map(JsonNode::asText).containsExactlyInAnyOrder("m", "mon café+1");
        assertThat(status.body()).doesNotContain(daemon.token(), daemon.nonce());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "POST /m/mcp",
                "GET /m/mcp",
                "DELETE /m/mcp",
                "GET /m/sse",
                "POST /m/message",
                "POST /m",
                "POST /mcp",
                "POST /absent/mcp",
                "GET /api/status",
                "GET /%61pi/status",
                "GET /metrics"
            })
    void withoutTheTokenTheAnswerIs403WithAHint(String request) throws IOException {
        for (String header : List.of("X: y", bearer + "x", "X-Mcpkeep-Token: " + daemon.nonce())) {
            RawHttp.Answer answer = ask(daemon, request, header);

            assertThat(answer.status()).isEqualTo(403);
            assertThat(answer.head()).doesNotContainIgnoringCase("www-authenticate");
            assertThat(answer.body()).contains("X-Mcpkeep-Token").doesNotContain(daemon.token());
        }
    }

    @Test
    void theTokenTravelsInEitherHeader() throws IOException {
        String own = "X-Mcpkeep-Token: " + daemon.token();

        assertThat(ask(daemon, "GET /api/status", "authorization: bearer " + daemon.token())
                        .status())
                .isEqualTo(200);
        assertThat(ask(daemon, "GET /api/status", own, "Authorization: Bearer other")
                        .status())
                .isEqualTo(200);
    }

    @Test
    void adminRoutesNeedTheNonceAndALoopbackHost() throws IOException {
        String nonce = "x-mcp-nonce: " + daemon.nonce();

        assertThat(ask(daemon, "POST /admin/reload", bearer).status()).isEqualTo(401);
        assertThat(ask(daemon, "POST /admin/reload", nonce, "Host: 192.0.2.1").status())
                .isEqualTo(403);
        assertThat(ask(daemon, "POST /admin/reload", nonce).status()).isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Host: LOCALHOST:1                  | 200
            Host: [::1]:8791                   | 200
            Host: 192.0.2.1:80                 | 200
            Host: other.example                | 403
            Host: localhost.other.example      | 403
            Host: 127.0.0.1.other.example:8791 | 403
            Host: localhost:1@other.example    | 403
            Host:                              | 403
            Origin: http://localhost:3000      | 200
            Origin: https://[::1]              | 200
            Origin: http://other.example       | 403
            Origin: http://192.0.2.1           | 403
            Origin: http://localhost.example   | 403
            Origin: null                       | 403
            Sec-Fetch-Site: same-origin        | 200
            Sec-Fetch-Site: cross-site         | 403
            """)
    void hostAndOriginAreCheckedOnEveryRoute(String header, int status) throws IOException {
        assertThat(ask(daemon, "GET /status", header).status()).isEqualTo(status);
        assertThat(ask(daemon, "GET /api/status", header, bearer).status()).isEqualTo(status);
        assertThat(ask(daemon, "GET /m/mcp", header, bearer).status()).isEqualTo(status == 200 ? 405 : 403);
    }

    @Test
    void aLinkOnAnotherSiteMayOpenOnlyTheDashboard() throws IOException {
        String[] link = {"Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: navigate", "Sec-Fetch-Dest: document"};

        assertThat(ask(daemon, "GET /ui", link).status()).isNotEqualTo(403);
        assertThat(ask(daemon, "GET /status", link).status()).isEqualTo(403);
    }

    @Test
    void wrongPathsAndMethodsAreExplained() throws IOException {
        RawHttp.Answer unknown = ask(daemon, "POST /absent/mcp", bearer);

        assertThat(unknown.status()).isEqualTo(404);
        assertThat(unknown.json().at("/error/message").asText()).contains("absent", "mon café+1");
        assertThat(ask(daemon, "POST /mcp?servers=absent", bearer).status()).isEqualTo(404);
        assertThat(ask(daemon, "GET /m/mcp/more").status()).isEqualTo(404);
        assertThat(ask(daemon, "GET /%zz/mcp", bearer).status()).isEqualTo(400);
        assertThat(ask(daemon, "PUT /m/mcp", bearer).head()).contains("405", "allow: POST, GET, DELETE");
        assertThat(ask(daemon, "POST /status").head()).contains("405", "allow: GET");
    }

    @ParameterizedTest
    @EnumSource(Transport.class)
    void aNameMayHoldSpacesAndAccents(Transport transport) {
        try (McpClient named = daemon.connect("mon café+1", transport)) {
            assertThat(named.text("echo", "text", "oui")).isEqualTo("oui");
        }
    }

    @ParameterizedTest
    @EnumSource(Transport.class)
    void aMalformedBodyGetsAJsonRpcError(Transport transport) {
        String deep = Rpcs.call("1", "echo", "text", "@").replace("\"@\"", "[".repeat(600) + "]".repeat(600));
        try (McpClient sender = daemon.connect("m", transport)) {
            for (String body : List.of("", "{oops", "{\"jsonrpc\":\"2.0\"", "{} {}")) {
                assertThat(Rpcs.errorCode(sender.post(body), 400)).as(body).isEqualTo(-32700);
            }
            for (String body : List.of("[]", "{}", "[1]", Rpcs.call("null", "echo"), Rpcs.call("{}", "echo"))) {
                assertThat(Rpcs.errorCode(sender.post(body), 400)).as(body).isEqualTo(-32600);
            }
            assertThat(Rpcs.errorCode(sender.post(deep), 400)).isIn(-32700, -32600);
            assertThat(Rpcs.errorCode(sender.post(" ".repeat(5 * MAX_BYTES)), 413))
                    .isEqualTo(-32600);
            assertThat(sender.text("echo", "text", "next")).isEqualTo("next");
        }
    }

    @Test
    void aPrettyPrintedBodyReachesTheServerAsOneLine() {
        String pretty = Jsons.parse(Rpcs.call("1", "echo", "text", "a\nb")).toPrettyString();

        assertThat(Rpcs.text(
                        Jsons.parse(client.post(pretty.replace("\n", "\r\n")).body())))
                .isEqualTo("a\nb");
    }

    @Test
    void aBodyThatIsTooLargeIsRefusedBeforeItIsSent() throws IOException {
        try (RawHttp raw = new RawHttp(daemon)) {
            RawHttp.Answer answer = raw.send(RawHttp.post(daemon, client, "Content-Length: 99999999999"))
                    .answer();

            assertThat(answer.status()).isEqualTo(413);
            assertThat(answer.json().at("/error/message").asText()).contains("maxMessageBytes");
        }
    }

    @Test
    void aChunkedBodyIsRefusedAtTheLimitAndTheConnectionGoesOn() throws IOException {
        String chunk = Integer.toHexString(MAX_BYTES) + "\r\n" + " ".repeat(MAX_BYTES) + "\r\n";
        try (RawHttp raw = new RawHttp(daemon)) {
            raw.send(RawHttp.post(daemon, client, "Transfer-Encoding: chunked") + chunk + chunk);

            assertThat(raw.answer().status()).isEqualTo(413);
            assertThat(raw.send("0\r\n\r\n" + head("GET /status")).answer().status())
                    .isEqualTo(200);
        }
    }

    @Test
    void charactersSplitAcrossPacketsAndChunksArriveWhole() throws IOException {
        try (RawHttp raw = new RawHttp(daemon)) {
            raw.send(RawHttp.post(daemon, client, "Transfer-Encoding: chunked"));
            for (byte next : Rpcs.call("1", "echo", "text", "é€😀").getBytes(UTF_8)) {
                raw.send(new byte[] {'1', '\r', '\n', next, '\r', '\n'});
            }

            assertThat(Rpcs.text(raw.send("0\r\n\r\n").answer().json())).isEqualTo("é€😀");
        }
    }

    @Test
    void aClientThatAsksFirstIsToldWhetherToSend() throws IOException {
        String body = Rpcs.call("1", "echo", "text", "sent");
        try (RawHttp raw = new RawHttp(daemon)) {
            raw.send(RawHttp.post(daemon, client, "Expect: 100-continue", length(body)));
            assertThat(raw.answer().status()).isEqualTo(100);
            assertThat(Rpcs.text(raw.send(body).answer().json())).isEqualTo("sent");

            raw.send(RawHttp.post(daemon, client, "Expect: 100-continue", "Content-Length: 999999"));
            assertThat(raw.answer().head()).contains("413", "connection: close");
        }
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrder() throws IOException {
        String slow = Rpcs.call("1", "sleep", "ms", 50, "text", "first");
        String quick = Rpcs.call("2", "echo", "text", "second");
        try (RawHttp raw = new RawHttp(daemon)) {
            raw.send(RawHttp.postForJson(daemon, client, length(slow))
                    + slow
                    + RawHttp.postForJson(daemon, client, length(quick))
                    + quick
                    + head("HEAD /status", "Connection: close"));

            assertThat(Rpcs.text(raw.answer().json())).isEqualTo("first");
            assertThat(Rpcs.text(raw.answer().json())).isEqualTo("second");
            assertThat(raw.rest()).startsWith("HTTP/1.1 200").endsWith("\r\n\r\n");
        }
    }

    @Test
    void whatIsNotHttpIsRefusedAndClosed() throws IOException {
        try (RawHttp garbage = new RawHttp(daemon);
                RawHttp old = new RawHttp(daemon)) {
            assertThat(garbage.send("hello there\r\n\r\n").rest()).startsWith("HTTP/1.1 400");
            assertThat(old.send("GET /status HTTP/1.0\r\nHost: localhost\r\n\r\n")
                            .rest())
                    .contains("200 OK", "mcpkeep");
        }
        assertThat(ask(daemon, "GET /status", "X: " + "x".repeat(70_000)).status())
                .isEqualTo(431);
    }
}
