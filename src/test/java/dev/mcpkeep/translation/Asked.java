package dev.mcpkeep.translation;

import static dev.mcpkeep.testing.Jsons.json;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpkeep.testing.McpClient;

/** Questions for the mock's {@code ask} tool, and a client's answers to them. */
final class Asked {
    static final JsonNode FORM = json(
            "{method: 'elicitation/create', params: {message: 'Name?', requestedSchema: {type: 'object', properties: {}}}}");
    static final JsonNode URL = json(
            "{method: 'elicitation/create', params: {mode: 'url', message: 'Sign in', url: 'https://example.test/'}}");
    static final JsonNode SAMPLE = json("{method: 'sampling/createMessage', params: {messages: [], maxTokens: 1}}");
    static final JsonNode ROOTS = json("{method: 'roots/list', params: {}}");

    static final JsonNode ACCEPTED = json("{action: 'accept', content: {name: 'Ada'}}");
    static final JsonNode SAMPLED = json("{role: 'assistant', model: 'none', content: {type: 'text', text: 'hi'}}");
    static final JsonNode NO_ROOTS = json("{roots: []}");

    private Asked() {}

    static McpClient answeringAll(McpClient client) {
        return client.capability("elicitation", json("{form: {}, url: {}}"))
                .answering("elicitation/create", _ -> ACCEPTED)
                .answering("sampling/createMessage", _ -> SAMPLED)
                .answering("roots/list", _ -> NO_ROOTS);
    }
}
