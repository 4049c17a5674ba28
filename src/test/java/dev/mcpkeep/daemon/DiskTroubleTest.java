package dev.mcpkeep.daemon;

import static dev.mcpkeep.testing.Servers.mock;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.store.StoredState;
import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Pending;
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

/** Serving goes on whatever happens to the state folder or the clock. */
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

    /** The folder is read-only in a mount namespace of the daemon's own, which holds for root too. */
    @Test
    @EnabledOnOs(OS.LINUX)
    void aReadOnlyDiskServesAllThatIsOnItWithOneWarning() throws IOException {
        try (StoredState state = new StoredState(StoredState.versions().getLast())) {
            Sandbox box = state.box;
            Daemon daemon = box.serve();
            daemon.stop();

            Command serve = box.exec(
                    "unshare",
                    "-rm",
                    "sh",
                    "-c",
                    "mount --bind -o ro \"$MCPKEEP_HOME\" \"$MCPKEEP_HOME\" && exec \"$@\"",
                    "sh",
                    Sandbox.LAUNCHER,
                    "serve",
                    "--port",
                    box.port());
            Wait.until(
                    "the start",
                    () -> (serve.out() + serve.err()).contains("listening")
                            || !serve.process().isAlive());
            assertThat(serve.process().isAlive()).as("%s", serve).isTrue();

            for (String server : List.of("local", "pinned", "signed-in")) {
                daemon.connect(server).text("echo");
            }
            Wait.until(
                    "the warning",
                    () -> serve.err().contains("Serving goes on") && serve.err().contains("bridge.log"));
            assertThat(daemon.status().path("stateError").asText()).containsIgnoringCase("read-only");
            assertThat(serve.err().lines().filter(line -> line.contains("cannot")))
                    .as("one warning, and the log file's word on itself")
                    .satisfiesExactlyInAnyOrder(
                            line -> assertThat(line).contains("cannot save state"),
                            line -> assertThat(line).contains("bridge.log"));
            assertThat(daemon.admin("/admin/servers/local/disable", "").body()).containsIgnoringCase("read-only");
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aClockThatJumpsCostsOneLineAndNoCall() throws IOException {
        try (Sandbox box = new Sandbox().config(Map.of("m", mock()))) {
            Path offset = box.write(box.path("offset"), "+0");
            box.env(
                            "LD_PRELOAD",
                            box.exec("faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD")
                                    .succeeds()
                                    .out()
                                    .strip())
                    .env("FAKETIME_TIMESTAMP_FILE", offset.toString())
                    .env("FAKETIME_CACHE_DURATION", "1")
                    .env("FAKETIME_DISABLE_SHM", "1")
                    .env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
                    .env("FAKETIME_FORCE_MONOTONIC_FIX", "0");
            Daemon daemon = box.serve();
            McpClient client = daemon.connect("m");
            long pid = client.pid();
            Pending running = client.call("wait", "file", box.path("go"));

            for (String[] jump : new String[][] {{"+400d", "576000 min ahead"}, {"-400d", "1152000 min back"}}) {
                box.write(offset, jump[0]);
                Wait.until(
                        "the warning", () -> client.pid() == pid && daemon.log().contains(jump[1]));
            }

            Files.createFile(box.path("go"));
            assertThat(running.text()).isEqualTo("done");
            assertThat(daemon.log().lines().filter(line -> line.contains("clock has jumped")))
                    .hasSize(2);
            daemon.restart();
            assertThat(client.text("echo", "text", "resumed")).isEqualTo("resumed");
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
