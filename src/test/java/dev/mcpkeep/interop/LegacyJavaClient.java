package dev.mcpkeep.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.testing.Wait;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.spec.McpClientTransport;
import io.modelcontextprotocol.spec.McpSchema;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

final class LegacyJavaClient implements JavaClient {
    private final McpSyncClient client;

    LegacyJavaClient(McpClientTransport transport) {
        client = McpClient.sync(transport)
                .requestTimeout(Wait.PATIENCE)
                .initializationTimeout(Wait.PATIENCE)
                .capabilities(
                        McpSchema.ClientCapabilities.builder().elicitation().build())
                .elicitation(_ -> new McpSchema.ElicitResult(McpSchema.ElicitResult.Action.ACCEPT, ANSWER, null))
                .build();
        client.initialize();
    }

    @Override
    public List<String> tools() {
        return client.listTools().tools().stream().map(McpSchema.Tool::name).toList();
    }

    @Override
    public String text(String tool, Map<String, Object> arguments) {
        McpSchema.CallToolResult result = client.callTool(new McpSchema.CallToolRequest(tool, arguments, null));
        assertThat(result.isError()).as("%s", result).isNotEqualTo(true);
        return result.content().stream()
                .map(item -> ((McpSchema.TextContent) item).text())
                .collect(Collectors.joining("\n"));
    }

    @Override
    public int promptMessages(String prompt) {
        return client.getPrompt(new McpSchema.GetPromptRequest(prompt, Map.of(), null))
                .messages()
                .size();
    }

    @Override
    public String uriOfContents(String uri) {
        return client.readResource(new McpSchema.ReadResourceRequest(uri, null))
                .contents()
                .getFirst()
                .uri();
    }

    @Override
    public void close() {
        client.closeGracefully();
    }
}
