package dev.mcpkeep.core.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.mcpkeep.config.ServerDef;
import dev.mcpkeep.core.port.Store;
import dev.mcpkeep.wire.Message;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** {@code maxOutputBytes}: a long text result keeps its head and tail, and names a file that holds the whole. */
final class OutputCap {
    private OutputCap() {}

    static void apply(Message reply, ServerDef server, Store store, Consumer<Message> then) {
        ObjectNode result = reply.body();
        String whole = result.path("content")
                .valueStream()
                .filter(OutputCap::isText)
                .map(item -> item.path("text").asText())
                .collect(Collectors.joining("\n"));
        long limit = server.limits().maxOutputBytes();
        if (whole.getBytes(UTF_8).length <= limit || !(result.get("content") instanceof ArrayNode content)) {
            then.accept(reply);
            return;
        }
        store.keepOutput(server.name(), whole, file -> {
            ObjectNode first = (ObjectNode)
                    content.valueStream().filter(OutputCap::isText).findFirst().orElseThrow();
            content.removeIf(item -> item != first && isText(item));
            first.put("text", cut(whole, limit, file));
            if (result.has("structuredContent")) {
                // Dropping it would break the tool's output schema.
                result.set("structuredContent", cutStrings(result.path("structuredContent"), limit, file));
            }
            then.accept(reply.withBody(result));
        });
    }

    private static boolean isText(JsonNode item) {
        return item.path("type").asText().equals("text");
    }

    private static JsonNode cutStrings(JsonNode value, long limit, @Nullable String file) {
        if (value instanceof ObjectNode object) {
            object.properties().forEach(member -> member.setValue(cutStrings(member.getValue(), limit, file)));
        } else if (value instanceof ArrayNode array) {
            IntStream.range(0, array.size())
                    .forEach(index -> array.set(index, cutStrings(array.get(index), limit, file)));
        }
        return value.isTextual() ? TextNode.valueOf(cut(value.asText(), limit, file)) : value;
    }

    private static String cut(String text, long limit, @Nullable String file) {
        byte[] bytes = text.getBytes(UTF_8);
        if (bytes.length <= limit) {
            return text;
        }
        String marker = "\n\n[mcpkeep cut this text of " + bytes.length + " bytes (maxOutputBytes). "
                + (file == null ? "The whole could not be saved." : "The whole is in " + file + " ") + "]\n\n";
        int room = (int) Math.max(limit - marker.getBytes(UTF_8).length, limit / 2);
        int headEnd = room * 2 / 3;
        int tailStart = bytes.length - (room - headEnd);
        while (headEnd > 0 && isContinuation(bytes[headEnd])) {
            headEnd--;
        }
        while (tailStart < bytes.length && isContinuation(bytes[tailStart])) {
            tailStart++;
        }
        return new String(bytes, 0, headEnd, UTF_8)
                + marker
                + new String(bytes, tailStart, bytes.length - tailStart, UTF_8);
    }

    private static boolean isContinuation(byte next) {
        return (next & 0xC0) == 0x80;
    }
}
