package dev.mcpkeep.interop;

import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Transport;
import io.modelcontextprotocol.client.transport.HttpClientSseClientTransport;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.modern.client.transport.HttpClientMcpTransport;
import io.modelcontextprotocol.modern.client.transport.McpHttpRequestCustomizer;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.Map;

/** The official Java SDK has a separate API for each era. Both answer an elicitation with the name Ada. */
interface JavaClient extends AutoCloseable {
    Map<String, Object> ANSWER = Map.of("name", "Ada");

    List<String> tools();

    /** All the text of a call that must succeed. */
    String text(String tool, Map<String, Object> arguments);

    int promptMessages(String prompt);

    String uriOfContents(String uri);

    @Override
    default void close() {}

    @SuppressWarnings("deprecation") // The SSE transport, which editors still use.
    static JavaClient connect(Daemon daemon, String server, Transport transport) {
        String origin = daemon.uri("").toString();
        HttpRequest.Builder authorized = HttpRequest.newBuilder().header("X-Mcpkeep-Token", daemon.token());
        return switch (transport) {
            case STREAMABLE ->
                new LegacyJavaClient(HttpClientStreamableHttpTransport.builder(origin)
                        .endpoint("/" + server + "/mcp")
                        .requestBuilder(authorized)
                        .build());
            case SSE ->
                new LegacyJavaClient(HttpClientSseClientTransport.builder(origin)
                        .sseEndpoint("/" + server + "/sse")
                        .requestBuilder(authorized)
                        .build());
            case MODERN ->
                new ModernJavaClient(HttpClientMcpTransport.builder(daemon.uri("/" + server + "/mcp"))
                        .requestCustomizer(McpHttpRequestCustomizer.fromSync(
                                (_, headers, _) -> headers.set("X-Mcpkeep-Token", daemon.token())))
                        .build());
        };
    }
}
