package dev.mcpkeep.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;

/** @param headers by lower-case name */
public record Response(int status, Map<String, String> headers, InputStream body) {
    public boolean isEventStream() {
        return headers.getOrDefault("content-type", "").startsWith("text/event-stream");
    }

    public String text() throws IOException {
        return new String(body.readAllBytes(), UTF_8);
    }
}
