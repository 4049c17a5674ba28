package dev.mcpkeep.daemon;

import static dev.mcpkeep.testing.Servers.mock;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Serving goes on whatever happens to the state folder. */
class DiskTroubleTest {
    /** A limit of 0 on the size of files fails every write as a full disk does, also for root. */
    @Test
    @EnabledOnOs(OS.LINUX)
    void aDiskThatTakesNoWriteLosesNoCallAndNoConfig() throws IOException {
        try (Sandbox box = new Sandbox().config(Map.of("m", mock()))) {
            Daemon daemon = box.serve();
            String config = Files.readString(box.configFile());
            box.exec("prlimit", "--pid", daemon.pid(), "--fsize=0:unlimited").succeeds();

            McpClient client = daemon.connect("m");
            assertThat(client.text("echo", "text", "served")).isEqualTo("served");
            Wait.until(
                    "the warning",
                    () -> daemon.status().path("stateError").asText().contains("Serving goes on"));
            assertThat(daemon.admin("/admin/servers/m/disable", "").body()).contains("was not changed");
            assertThat(box.configFile()).content().isEqualTo(config);

            box.exec("prlimit", "--pid", daemon.pid(), "--fsize=unlimited").succeeds();
            daemon.restart();
            assertThat(client.text("echo", "text", "saved late")).isEqualTo("saved late");
        }
    }

    @Test
    void damagedStateIsSetAsideAndNewerStateIsLeftAlone() throws IOException {
        try (Sandbox box = new Sandbox().config(Map.of("m", mock()))) {
            Daemon daemon = box.serve();
            for (String content : List.of("{\"version\": 1, \"cut", "{\"version\": 1}", "{\"version\": 999}")) {
                daemon.connect("m").tools();
                daemon.stop();
                List<Path> files = stateFiles(box);
                files.forEach(file -> box.write(file, content));

                daemon.start();

                assertThat(daemon.connect("m").text("echo", "text", "served")).isEqualTo("served");
                if (content.contains("999")) {
                    daemon.stop();
                    assertThat(files)
                            .isNotEmpty()
                            .allSatisfy(file -> assertThat(file).hasContent(content));
                }
            }
            assertThat(daemon.log()).contains("is damaged; it was set aside", "a newer mcpkeep wrote it");
        }
    }

    private static List<Path> stateFiles(Sandbox box) throws IOException {
        try (Stream<Path> all = Files.walk(box.stateDir())) {
            return all.filter(file -> file.toString().endsWith(".json") && !file.equals(box.configFile()))
                    .toList();
        }
    }
}
