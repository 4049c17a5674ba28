package dev.mcpkeep.testing;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What the mocks started with {@code --record file} have received. */
public record Recording(Path file) {
    /** The pid of each mock that has started, in order. */
    public List<Long> starts() {
        return entries()
                .filter(entry -> entry.path("event").asText().equals("start"))
                .map(entry -> entry.path("pid").asLong())
                .toList();
    }

    public List<JsonNode> messages() {
        return entries()
                .filter(entry -> entry.has("message"))
                .map(entry -> entry.get("message"))
                .toList();
    }

    public List<JsonNode> messages(String method) {
        return messages().stream()
                .filter(message -> message.path("method").asText().equals(method))
                .toList();
    }

    public List<JsonNode> calls(String tool) {
        return messages("tools/call").stream()
                .filter(call -> call.at("/params/name").asText().equals(tool))
                .toList();
    }

    public void awaitCalls(String tool, int count) {
        Wait.until(count + " calls of " + tool, () -> calls(tool).size() >= count);
    }

    private Stream<JsonNode> entries() {
        String text = Io.read(file);
        return text.substring(0, text.lastIndexOf('\n') + 1).lines().map(Jsons::parse);
    }

    /** The path, so that a recording can follow {@code --record} as it is. */
    @Override
    public String toString() {
        return file.toString();
    }
}
