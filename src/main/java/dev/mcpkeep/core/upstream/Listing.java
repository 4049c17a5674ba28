package dev.mcpkeep.core.upstream;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.mcpkeep.wire.Digest;
import dev.mcpkeep.wire.Json;
import dev.mcpkeep.wire.ListKind;
import dev.mcpkeep.wire.Message;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A whole list as one reply, or the server's error that it has no such list. Immutable. */
public final class Listing {
    /**
     * What the gateway must know of a tool.
     *
     * @param withHeaders the tool's definition, if it mirrors arguments in headers
     */
    record Tool(
            boolean repeatable, boolean needsTask, @Nullable JsonNode withHeaders) {
        static final Tool UNKNOWN = new Tool(false, false, null);
    }

    private final ListKind kind;
    private final Message reply;
    private final String digest;
    private final int size;
    private @Nullable Map<String, Tool> tools;

    public Listing(ListKind kind, Message reply) {
        this.kind = kind;
        this.reply = reply;
        ArrayNode items = items();
        this.size = items.size();
        this.digest = Digest.of(Json.bytes(Json.sorted(items)));
    }

    public Message reply() {
        return reply;
    }

    public String digest() {
        return digest;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    /** A tree of the caller's own. */
    public ArrayNode items() {
        return reply.body().get(kind.key()) instanceof ArrayNode items ? items : Json.array();
    }

    Tool tool(@Nullable String name) {
        if (tools == null) {
            tools = new HashMap<>();
            for (JsonNode tool : items()) {
                JsonNode hints = tool.path("annotations");
                tools.put(
                        tool.path("name").asText(),
                        new Tool(
                                hints.path("readOnlyHint").booleanValue()
                                        || hints.path("idempotentHint").booleanValue(),
                                tool.path("execution")
                                        .path("taskSupport")
                                        .asText()
                                        .equals("required"),
                                tool.path("inputSchema").findValue("x-mcp-header") == null ? null : tool));
            }
        }
        return name == null ? Tool.UNKNOWN : tools.getOrDefault(name, Tool.UNKNOWN);
    }
}
