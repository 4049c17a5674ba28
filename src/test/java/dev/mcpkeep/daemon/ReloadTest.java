package dev.mcpkeep.daemon;

import static dev.mcpkeep.testing.Jsons.json;
import static dev.mcpkeep.testing.Servers.mock;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.McpClient;
import dev.mcpkeep.testing.Processes;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a saved config does to a running daemon. */
class ReloadTest {
    @Test
    void aSaveThroughALinkTouchesOnlyWhatChanged() throws IOException {
        try (Sandbox box = new Sandbox().env("NEW_TOKEN", "0123456789")) {
            Map<String, JsonNode> servers = new LinkedHashMap<>(
                    Map.of("same", mock(), "limited", mock(), "changed", mock("--version", "1"), "gone", mock()));
            Path target = box.write(
                    box.path("dotfiles/servers.json"), Jsons.tree(servers).toString());
            Files.createDirectories(box.stateDir());
            Files.createSymbolicLink(box.configFile(), target);
            Daemon daemon = box.serve();
            Map<String, McpClient> clients = new HashMap<>();
            servers.keySet().forEach(name -> clients.put(name, daemon.connect(name)));
            Map<String, Long> pids = new HashMap<>();
            clients.forEach((name, client) -> pids.put(name, client.pid()));

            servers.remove("gone");
            servers.put("limited", mock().put("timeoutMs", 500_000));
            servers.put("changed", mock("--version", "2"));
            servers.put("new", mock().set("env", json("{T: '${NEW_TOKEN}'}")));
            box.write(target, Jsons.tree(servers).toString());

            Wait.until(
                    "the new version",
                    () -> clients.get("changed").text("version").equals("2"));
            Processes.awaitGone(pids.get("gone"));
            Wait.untilAsserted(
                    () -> assertThat(daemon.log()).containsPattern("changed \\[(limited, changed|changed, limited)]"));
            assertThat(clients.get("same").pid()).isEqualTo(pids.get("same"));
            assertThat(clients.get("limited").pid()).isEqualTo(pids.get("limited"));
            assertThat(daemon.connect("new").json("info").at("/env/T").asText()).isEqualTo("0123456789");
            assertThat(daemon.connect("same").json("info").path("env").has("NEW_TOKEN"))
                    .isFalse();
        }
    }

    @Test
    void aBrokenFileChangesNothingNotEvenAfterARestart() throws IOException {
        try (Sandbox box = new Sandbox().env("MCP_CONFIG_WATCH", "0").config(Map.of("m", mock()))) {
            Daemon daemon = box.serve();
            McpClient client = daemon.connect("m");
            long pid = client.pid();
            Map<String, String> codes = Map.of(
                    "", "INVALID_CONFIG_JSON",
                    "{\"m\": {\"comm", "INVALID_CONFIG_JSON",
                    "[]", "INVALID_CONFIG_ROOT",
                    "{\"ok\": {\"command\": \"x\"}, \"m\": {}}", "INVALID_SERVER_DEFINITION");

            codes.forEach((text, code) -> {
                box.config(text);
                var reply = daemon.admin("/admin/reload", "");
                JsonNode answer = Jsons.parse(reply.body());
                assertThat(reply.statusCode()).isEqualTo(400);
                assertThat(answer.path("code").asText()).isEqualTo(code);
                assertThat(answer.at("/snapshot/config/error")).isEqualTo(answer.path("error"));
                assertThat(Jsons.each(answer.at("/snapshot/servers"), "name")).containsExactly("m");
            });
            assertThat(client.pid()).isEqualTo(pid);
            Command rejected = daemon.cli("reload");
            assertThat(rejected.exitCode()).isEqualTo(1);
            assertThat(rejected.err()).contains("servers.json, line 1, column");

            daemon.restart();
            assertThat(client.text("echo", "text", "on")).isEqualTo("on");
            assertThat(daemon.status().at("/config/error").asText()).contains("line 1, column");

            box.config(Map.of("m", mock("--version", "2"), "n", mock().put("lazzy", true)));
            assertThat(daemon.cli("reload").succeeds().out())
                    .contains("added: n", "changed: m", "did you mean \"lazy\"?");
            JsonNode again = Jsons.parse(daemon.admin("/admin/reload", "").body());
            assertThat(again.path("unchanged").asBoolean()).isTrue();
            assertThat(again.at("/snapshot/config/error").isNull()).isTrue();
        }
    }

    @Test
    void aWatchedPathOrAnEnvFileReplacesItsServer() {
        try (Sandbox box = new Sandbox()) {
            Path script = box.write(box.path("build/options.json"), "{\"version\": \"1\"}");
            Path envFile = box.write(box.path("settings.env"), "COLOUR=red");
            ObjectNode server = mock("--script", script).put("envFile", envFile.toString());
            server.putArray("watch").add(script.getParent().toString());
            McpClient client = box.config(Map.of("m", server)).serve().connect("m");
            assertThat(client.text("version")).isEqualTo("1");

            box.write(script, "{\"version\": \"2\"}");
            Wait.until("the rebuilt server", () -> client.text("version").equals("2"));
            box.write(envFile, "COLOUR=blue");
            Wait.until(
                    "the new variable",
                    () -> client.json("info").at("/env/COLOUR").asText().equals("blue"));
        }
    }
}
