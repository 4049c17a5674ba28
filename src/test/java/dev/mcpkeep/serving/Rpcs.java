package dev.mcpkeep.serving;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.Response;

/** JSON-RPC as text, for tests that post it themselves. */
final class Rpcs {
    private Rpcs() {}

    /** {@code id} is JSON text; the arguments are keys and values in turn. */
    static String call(String id, String tool, Object... arguments) {
        return "{\"jsonrpc\":\"2.0\",\"id\":" + id + ",\"method\":\"tools/call\",\"params\":" + params(tool, arguments)
                + "}";
    }

    static ObjectNode params(String tool, Object... arguments) {
        return Jsons.object("name", tool, "arguments", Jsons.object(arguments));
    }

    static String text(JsonNode reply) {
        return reply.at("/result/content/0/text").asText();
    }

    /** The error's code, once the response has ended with this status. */
    static int errorCode(Response response, int status) {
        assertThat(response.status()).as(response.body()).isEqualTo(status);
        return Jsons.parse(response.body()).at("/error/code").asInt();
    }
}
