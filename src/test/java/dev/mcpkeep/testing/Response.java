package dev.mcpkeep.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** One HTTP response, read as it arrives, be it JSON or an event stream. */
public final class Response implements AutoCloseable {
    /** An SSE event. A JSON body counts as one event of type {@code message}. */
    public record Event(String type, String id, String data) {
        boolean holdsMessage() {
            return type.equals("message") && !data.isEmpty();
        }
    }

    private final CompletableFuture<HttpResponse<InputStream>> head;
    private final CompletableFuture<Void> end = new CompletableFuture<>();
    private final Queue<Event> events = new ConcurrentLinkedQueue<>();
    private volatile String body = "";

    public Response(HttpRequest.Builder request, Consumer<Event> listener) {
        head = Http.CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofInputStream());
        Thread.startVirtualThread(() -> {
            try (InputStream in = head.join().body()) {
                read(in, event -> {
                    events.add(event);
                    listener.accept(event);
                });
                end.complete(null);
            } catch (IOException | RuntimeException | AssertionError e) {
                end.completeExceptionally(e);
            }
        });
    }

    private void read(InputStream in, Consumer<Event> sink) throws IOException {
        String type = header("Content-Type").orElse("");
        if (type.startsWith("text/event-stream")) {
            readEvents(new BufferedReader(new InputStreamReader(in, UTF_8.newDecoder())), sink);
            return;
        }
        body = new String(in.readAllBytes(), UTF_8);
        if (type.startsWith("application/json")) {
            sink.accept(new Event("message", null, body));
        }
    }

    private static void readEvents(BufferedReader lines, Consumer<Event> sink) throws IOException {
        Map<String, String> fields = new HashMap<>();
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            int colon = line.indexOf(':');
            if (colon > 0) {
                String value = line.substring(colon + (line.startsWith(": ", colon) ? 2 : 1));
                fields.merge(line.substring(0, colon), value, (earlier, later) -> earlier + "\n" + later);
            } else if (line.isEmpty() && !fields.isEmpty()) {
                sink.accept(new Event(
                        fields.getOrDefault("event", "message"), fields.get("id"), fields.getOrDefault("data", "")));
                fields.clear();
            }
        }
    }

    public int status() {
        return Wait.of("a response", head).statusCode();
    }

    public Optional<String> header(String name) {
        return Wait.of("a response", head).headers().firstValue(name);
    }

    /** Waits for a clean end and returns the body, which is empty for an event stream. */
    public String body() {
        Wait.of("the end of a response", end);
        return body;
    }

    public List<Event> events() {
        return List.copyOf(events);
    }

    /** The JSON-RPC messages so far. */
    public List<JsonNode> messages() {
        return events.stream()
                .filter(Event::holdsMessage)
                .map(event -> Jsons.parse(event.data()))
                .toList();
    }

    public boolean hasEnded() {
        return end.isDone();
    }

    CompletableFuture<Void> end() {
        return end;
    }

    /** Drops the connection. */
    @Override
    public void close() {
        if (!head.cancel(true) && !head.isCompletedExceptionally()) {
            Io.unchecked(() -> {
                head.join().body().close();
                return null;
            });
        }
    }
}
