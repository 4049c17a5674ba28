package dev.mcpkeep.shim;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Wait;
import java.util.List;
import java.util.function.Predicate;

/** The editor's side of {@code mcpkeep connect}. */
final class Editor {
    final Command shim;
    private final boolean modern;
    private int lastId;

    Editor(Command shim, boolean modern) {
        this.shim = shim;
        this.modern = modern;
    }

    Editor open() {
        if (modern) {
            result(request("server/discover"));
        } else {
            result(request(
                    "initialize",
                    "protocolVersion",
                    "2025-11-25",
                    "capabilities",
                    Jsons.json("{elicitation: {}}"),
                    "clientInfo",
                    Jsons.json("{name: 'editor', version: '1'}")));
            send("method", "notifications/initialized");
        }
        return this;
    }

    void send(Object... members) {
        shim.type(Jsons.object(members).put("jsonrpc", "2.0") + "\n");
    }

    int request(String method, Object... params) {
        ObjectNode body = Jsons.object(params);
        ObjectNode meta = body.putObject("_meta").put("progressToken", ++lastId);
        if (modern) {
            meta.put(McpClient.META + "protocolVersion", "2026-07-28").putObject(McpClient.META + "clientCapabilities");
        }
        send("id", lastId, "method", method, "params", body);
        return lastId;
    }

    int call(String tool, Object... arguments) {
        return request("tools/call", "name", tool, "arguments", Jsons.object(arguments));
    }

    String text(int id) {
        return result(id).at("/content/0/text").asText();
    }

    JsonNode info() {
        return Jsons.parse(text(call("info")));
    }

    JsonNode result(int id) {
        JsonNode reply = reply(id);
        assertThat(reply.has("result")).as("%s", reply).isTrue();
        return reply.get("result");
    }

    JsonNode reply(int id) {
        return first(message -> isReply(message, id));
    }

    JsonNode heard(String method) {
        return first(message -> message.path("method").asText().equals(method));
    }

    static boolean isReply(JsonNode message, int id) {
        return !message.has("method") && message.path("id").asInt(-1) == id;
    }

    /** Every whole line so far; one that is not JSON fails the test. */
    List<JsonNode> received() {
        String out = shim.out();
        return out.substring(0, out.lastIndexOf('\n') + 1)
                .lines()
                .map(Jsons::parse)
                .toList();
    }

    JsonNode first(Predicate<JsonNode> wanted) {
        Wait.until(
                "a message",
                () -> !shim.process().isAlive() || received().stream().anyMatch(wanted));
        return received().stream().filter(wanted).findFirst().orElseThrow(() -> new AssertionError(shim));
    }
}
