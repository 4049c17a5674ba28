package dev.mcpkeep.sharing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Transport;
import dev.mcpkeep.testing.Wait;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The real server-filesystem replaces its folders with the roots that it is given, so roots grant access. */
class SharedRootsTest {
    private final Sandbox sandbox = new Sandbox();
    private final Path configured = folderWithNote("configured");
    private final Path alpha = folderWithNote("alpha");
    private final Path beta = folderWithNote("beta");
    private Daemon daemon;

    @BeforeEach
    void start() {
        daemon = sandbox.config(Map.of(
                        "files", Servers.reference("filesystem", configured).put("sharing", "shared")))
                .serve();
    }

    @AfterEach
    void stop() {
        sandbox.close();
    }

    @Test
    void nobodySeesAnothersFolders() {
        McpClient first =
                daemon.client("files", Transport.STREAMABLE).roots(alpha).open();
        assertConfinedTo(first, alpha);
        McpClient none = daemon.connect("files", Transport.SSE);
        McpClient other = daemon.client("files", Transport.SSE).roots(beta).open();
        McpClient same = daemon.client("files", Transport.MODERN).roots(alpha).open();
        McpClient modernWithNone = daemon.connect("files", Transport.MODERN);

        assertConfinedTo(none, configured);
        assertConfinedTo(other, beta);
        assertConfinedTo(same, alpha);
        assertConfinedTo(modernWithNone, configured);
        assertConfinedTo(first, alpha);
        assertThat(daemon.status("files").get("pids"))
                .as("a process for each set of roots")
                .hasSize(3);
        assertThat(daemon.status("files").get("clientDetails").findValuesAsText("note"))
                .filteredOn(note -> note.contains("its roots differ"))
                .hasSize(3);

        daemon.restart();
        assertConfinedTo(modernWithNone, configured);
        assertConfinedTo(first, alpha);
    }

    @Test
    void norWhenTheyAllArriveBeforeTheServerHasEverAsked() {
        Map<Path, McpClient> clients = Map.of(
                alpha, daemon.client("files", Transport.STREAMABLE).roots(alpha),
                beta, daemon.client("files", Transport.MODERN).roots(beta),
                configured, daemon.client("files", Transport.SSE));

        List<CompletableFuture<Void>> editors = clients.entrySet().stream()
                .map(entry -> CompletableFuture.runAsync(
                        () -> assertConfinedTo(entry.getValue().open(), entry.getKey()), Thread::startVirtualThread))
                .toList();

        editors.forEach(editor -> Wait.of("an editor's work", editor));
    }

    /** The server applies roots a moment after it gets them. Until then it has its configured folder, never a stranger's. */
    private void assertConfinedTo(McpClient client, Path own) {
        List<Path> strangers =
                Stream.of(alpha, beta).filter(folder -> !folder.equals(own)).toList();
        Wait.until("access to " + own, () -> {
            strangers.forEach(folder -> assertThat(read(client, folder)).doesNotContain(note(folder)));
            return read(client, own).contains(note(own));
        });
        assertThat(client.text("list_allowed_directories").lines().skip(1)).containsExactly(own.toString());
    }

    private static String read(McpClient client, Path folder) {
        return client.call("read_text_file", "path", folder.resolve("note"))
                .result()
                .toString();
    }

    private Path folderWithNote(String name) {
        Path folder = sandbox.folder(name);
        sandbox.write(folder.resolve("note"), note(folder));
        return folder;
    }

    private static String note(Path folder) {
        return "private to " + folder.getFileName();
    }
}
