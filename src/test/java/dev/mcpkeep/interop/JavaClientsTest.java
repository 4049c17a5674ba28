package dev.mcpkeep.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Transport;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The official Java SDK, on each transport, against the reference servers and a server of the v2 TypeScript SDK. */
class JavaClientsTest {
    private static Daemon daemon;

    @BeforeAll
    static void start() {
        daemon = RealServers.serve();
    }

    @AfterAll
    static void stop() {
        daemon.close();
    }

    @ParameterizedTest
    @EnumSource
    void everything(Transport transport) {
        try (JavaClient client = JavaClient.connect(daemon, "everything", transport)) {
            String uri = "demo://resource/dynamic/text/1";
            assertThat(client.tools()).contains("echo", "get-sum");
            assertThat(client.text("echo", Map.of("message", "é 😀"))).isEqualTo("Echo: é 😀");
            assertThat(client.text("trigger-elicitation-request", Map.of())).contains("Ada");
            assertThat(client.promptMessages("simple-prompt")).isOne();
            assertThat(client.uriOfContents(uri)).isEqualTo(uri);
        }
    }

    @ParameterizedTest
    @EnumSource
    void filesystem(Transport transport) {
        Path file = daemon.sandbox().path("configured").resolve(transport + ".txt");
        try (JavaClient client = JavaClient.connect(daemon, "filesystem", transport)) {
            client.text("write_file", Map.of("path", file.toString(), "content", "written"));
        }
        assertThat(file).hasContent("written");
    }

    @ParameterizedTest
    @EnumSource
    void memory(Transport transport) {
        Map<String, Object> entity =
                Map.of("name", transport.name(), "entityType", "test", "observations", List.of("was here"));
        try (JavaClient client = JavaClient.connect(daemon, "memory", transport)) {
            client.text("create_entities", Map.of("entities", List.of(entity)));
            assertThat(client.text("open_nodes", Map.of("names", List.of(transport.name()))))
                    .contains("was here");
        }
    }

    @ParameterizedTest
    @EnumSource
    void modernOnlyServer(Transport transport) {
        try (JavaClient client = JavaClient.connect(daemon, "v2-modern", transport)) {
            assertThat(client.tools()).contains("add", "greet");
            assertThat(client.text("add", Map.of("a", 2, "b", 3))).isEqualTo("5");
            assertThat(client.text("greet", Map.of())).isEqualTo("Hello Ada");
            assertThat(client.promptMessages("hello")).isOne();
            assertThat(client.uriOfContents("v2://note")).isEqualTo("v2://note");
        }
    }
}
