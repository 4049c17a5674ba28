package dev.mcpkeep.testing;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.concurrent.CompletableFuture;

/** A request that has been sent. {@code response} is the HTTP response to its POST. */
public record Pending(JsonNode request, Response response, CompletableFuture<JsonNode> answer) {
    /** Waits for the whole JSON-RPC reply. */
    public JsonNode reply() {
        return Wait.of("the reply to " + request.path("method") + " " + request.at("/params/name"), answer);
    }

    public JsonNode result() {
        return member("result");
    }

    public JsonNode error() {
        return member("error");
    }

    /** The first text of a tool's result, which must not be marked as an error. */
    public String text() {
        JsonNode result = result();
        if (result.path("isError").asBoolean() || !result.at("/content/0/text").isTextual()) {
            throw new AssertionError("expected text, but got " + result);
        }
        return result.at("/content/0/text").asText();
    }

    private JsonNode member(String name) {
        if (!reply().has(name)) {
            throw new AssertionError("expected " + name + " in " + reply());
        }
        return reply().get(name);
    }
}
