package dev.mcpkeep.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.testing.Wait;
import io.modelcontextprotocol.modern.McpSchema;
import io.modelcontextprotocol.modern.client.McpClient;
import io.modelcontextprotocol.modern.client.McpSyncClient;
import io.modelcontextprotocol.modern.client.transport.McpClientTransport;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

final class ModernJavaClient implements JavaClient {
    private final McpSyncClient client;

    ModernJavaClient(McpClientTransport transport) {
        client = McpClient.sync(transport)
                .roundTimeout(Wait.PATIENCE)
                .formElicitation(_ -> McpSchema.ElicitResult.accept(ANSWER))
                .build();
        assertThat(client.discover().supportedVersions()).contains("2026-07-28");
    }

    @Override
    public List<String> tools() {
        return client.tools().list().tools().stream().map(McpSchema.Tool::name).toList();
    }

    @Override
    public String text(String tool, Map<String, Object> arguments) {
        McpSchema.CallToolResult result = client.tool(tool).arguments(arguments).call();
        assertThat(result.isError()).as("%s", result).isNotEqualTo(true);
        return result.content().stream()
                .map(item -> ((McpSchema.TextContent) item).text())
                .collect(Collectors.joining("\n"));
    }

    @Override
    public int promptMessages(String prompt) {
        return client.prompt(prompt).get().messages().size();
    }

    @Override
    public String uriOfContents(String uri) {
        return client.resource(uri).read().contents().getFirst().uri();
    }
}
