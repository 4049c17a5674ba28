package dev.mcpkeep.core.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.mcpkeep.config.ServerDef;
import dev.mcpkeep.core.port.Store;
import dev.mcpkeep.wire.Field;
import dev.mcpkeep.wire.Json;
import dev.mcpkeep.wire.Message;
import dev.mcpkeep.wire.Methods;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** {@code maxOutputBytes}: a long text result keeps its head and tail, and names a file that holds the whole. */
final class OutputCap {
    private OutputCap() {}

    /** Whether a reply to this method may hold a tool's result. */
    static boolean covers(String method) {
        return method.equals(Methods.CALL_TOOL)
                || method.equals(Methods.TASK_RESULT)
                || method.equals(Methods.GET_TASK);
    }

    static void apply(Message reply, ServerDef server, Store store, Consumer<Message> then) {
        long limit = server.limits().maxOutputBytes();
        ObjectNode body = reply.body();
        ObjectNode result = reply.has(Field.TASK_ID) && body.get("result") instanceof ObjectNode ofTask ? ofTask : body;
        ArrayNode content = result.get("content") instanceof ArrayNode given ? given : Json.array();
        JsonNode structured = result.path("structuredContent");
        if (fits(textOf(content), limit) && isTooLarge(structured, limit)) {
            // Text as short as that is no copy of it, and the file must hold all that is cut.
            content.addObject().put("type", "text").put("text", Json.text(structured));
        }
        String whole = textOf(content);
        if (fits(whole, limit)) {
            then.accept(reply);
            return;
        }
        store.keepOutput(server.name(), whole, file -> {
            result.set("content", withText(content, cut(whole, limit, file)));
            if (!structured.isMissingNode()) {
                JsonNode shorter = cutStrings(structured, limit, file);
                if (isTooLarge(shorter, limit)) {
                    result.remove("structuredContent");
                } else {
                    result.set("structuredContent", shorter);
                }
            }
            then.accept(reply.withBody(body));
        });
    }

    /** Leaves room for one string of full length, with its escapes and its neighbours. */
    private static boolean isTooLarge(JsonNode structured, long limit) {
        return Json.bytes(structured).length / 2 > limit;
    }

    private static boolean fits(String text, long limit) {
        return text.getBytes(UTF_8).length <= limit;
    }

    /** The object that has an item's text: the item itself, or its embedded resource. */
    private static JsonNode holder(JsonNode item) {
        return item.path("type").asText().equals("resource") ? item.path("resource") : item;
    }

    private static boolean hasText(JsonNode item) {
        return holder(item).path("text").isTextual();
    }

    private static String textOf(ArrayNode content) {
        return content.valueStream()
                .filter(OutputCap::hasText)
                .map(item -> holder(item).path("text").asText())
                .collect(Collectors.joining("\n"));
    }

    /** The content with one item in place of all that have text. A resource stays one only if the text is all its own. */
    private static ArrayNode withText(ArrayNode content, String text) {
        List<JsonNode> texts = content.valueStream().filter(OutputCap::hasText).toList();
        ObjectNode first = (ObjectNode) texts.getFirst();
        content.removeIf(item -> item != first && hasText(item));
        if (texts.size() > 1) {
            first.put("type", "text").remove("resource");
        }
        ((ObjectNode) holder(first)).put("text", text);
        return content;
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
