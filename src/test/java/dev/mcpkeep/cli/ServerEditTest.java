package dev.mcpkeep.cli;

import static dev.mcpkeep.testing.Jsons.json;
import static dev.mcpkeep.testing.Servers.NODE_DIR;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.config.jsonc.Jsonc;
import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Processes;
import dev.mcpkeep.testing.Sandbox;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

/** {@code add}, {@code remove}, {@code enable} and {@code disable}. */
class ServerEditTest {
    @Test
    void withNoDaemonTheyEditTheFileAndKeepTheRestOfIt() throws Exception {
        String mine = "{\n\t// mine\n\t\"servers\": {\n\t\t\"a\": {\"command\": \"x\"},\n\t},\n}\n";
        try (Sandbox box = new Sandbox().config(mine)) {
            Command added =
                    box.run("add", "é b", "-e", "K=a=b", "--sharing", "shared", "npx", "-y", "pkg", "--port", 1);
            box.run("add", "r", "https://example.com/mcp", "-H", "Authorization: Bearer ${T}", "--yes")
                    .succeeds();

            assertThat(added.succeeds().out()).contains("added é b", "the daemon is not running");
            assertThat(Jsonc.parse(Files.readAllBytes(box.configFile())).tree().path("servers"))
                    .isEqualTo(json("""
                            {a: {command: 'x'},
                             'é b': {command: 'npx', args: ['-y', 'pkg', '--port', '1'], env: {K: 'a=b'}, sharing: 'shared'},
                             r: {type: 'http', url: 'https://example.com/mcp', headers: {Authorization: 'Bearer ${T}'}}}"""));
            assertFails(box.run("add", "a", "--", "y"), "pass --force to replace it");
            assertFails(box.run("add", "admin", "--", "y"), "is reserved");
            assertFails(box.run("remove", "e b"), "did you mean \"é b\"?");

            box.run("remove", "é b").succeeds();
            box.run("remove", "r").succeeds();
            assertThat(box.configFile()).content().isEqualTo(mine);

            box.config("{\"a\": ");
            assertFails(box.run("disable", "a"), "line 1, column 7");
        }
    }

    @Test
    void withADaemonTheyHaveTakenEffectWhenTheyReturn() {
        try (Sandbox box = new Sandbox().env("MCP_CONFIG_WATCH", "0")) {
            Daemon daemon = box.serve();
            assertThat(daemon.admin("/admin/servers/demo/disable", "").body()).contains("the demo server is built in");

            box.run("add", "m", "--", "node", NODE_DIR.resolve("mock.mjs")).succeeds();
            McpClient client = daemon.connect("m");
            long pid = client.pid();
            assertThat(Jsons.each(daemon.status().path("servers"), "name")).containsExactly("m");

            box.run("disable", "m").succeeds();
            assertThat(daemon.status("m").path("state").asText()).isEqualTo("disabled");
            Processes.awaitGone(pid);

            box.run("enable", "m").succeeds();
            assertThat(client.text("echo", "text", "back")).isEqualTo("back");

            assertThat(daemon.admin("/admin/servers/m/disable", "").statusCode())
                    .isEqualTo(200);
            assertThat(box.configFile()).content().contains("\"disabled\": true");
            assertThat(daemon.admin("/admin/servers/x/enable", "").statusCode()).isEqualTo(404);

            box.run("remove", "m").succeeds();
            assertThat(daemon.status().path("servers")).isEmpty();
        }
    }

    private static void assertFails(Command command, String reason) {
        assertThat(command.exitCode()).as(command.toString()).isEqualTo(1);
        assertThat(command.err()).contains(reason);
    }
}
