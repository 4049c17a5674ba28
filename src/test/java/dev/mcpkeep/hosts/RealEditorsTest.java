package dev.mcpkeep.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.config.Home;
import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import dev.mcpkeep.testing.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The editors' own command-line tools, after one {@code mcpkeep init}. They and the daemon run in a network namespace
 * that has only loopback, with a scratch home and no account. Each editor gets an isolated, a shared and a project server.
 */
@Tag("hosts")
class RealEditorsTest {
    private static final Path TOOLS = Servers.NODE_DIR.resolve("hosts");
    private static final List<String> SERVERS = List.of("alone", "common", "here");
    private static final boolean ROOT = System.getProperty("user.name").equals("root");

    private static Sandbox box;
    private static Path project;
    private static long namespace;

    @BeforeAll
    static void init() throws IOException {
        assertThat(TOOLS.resolve("node_modules/.bin/claude"))
                .as("run ./check hosts, which installs it")
                .exists();
        box = new Sandbox()
                .env("PATH", TOOLS.resolve("node_modules/.bin") + ":" + System.getenv("PATH") + ":/usr/sbin:/sbin");
        project = box.folder("the project");
        Command holder =
                box.exec("unshare", ROOT ? "-n" : "-rn", "sh", "-c", "ip link set lo up && echo ready && exec cat");
        awaitOutput(holder, "ready");
        namespace = holder.process().pid();
        writeEditorFiles();

        Command init = inside(
                "GREETING=from-the-shell",
                Sandbox.LAUNCHER,
                "init",
                "--yes",
                "--no-autostart",
                "--port",
                box.port(),
                "--share",
                "common");

        assertThat(init.succeeds().out())
                .contains("✓ alone: 1 tool", "✓ common: 1 tool", "✓ here: 1 tool")
                .doesNotContain("✗");
        List<WiredHost> wired =
                new Wiring(Home.of(null, Map.of("HOME", box.home().toString()))).wired();
        assertThat(wired)
                .map(WiredHost::id)
                .containsExactly("copilot-cli", "gemini", "codex", "claude-code", "opencode");
        wired.forEach(host -> assertThat(host.path()).content().doesNotContain("mock.mjs"));
    }

    private static void writeEditorFiles() {
        ObjectNode alone = mock("alone:${GREETING}");
        ObjectNode here = mock("here", ".");
        write(
                ".claude.json",
                Jsons.object(
                        "mcpServers", Map.of("alone", alone),
                        "projects", Map.of(project.toString(), Map.of("hasTrustDialogAccepted", true))));
        write(
                ".copilot/mcp-config.json",
                Jsons.object(
                        "mcpServers", Map.of("alone", mock("alone:$GREETING").set("tools", Jsons.json("['*']")))));
        write(".gemini/settings.json", Jsons.object("mcpServers", Map.of("here", here)));
        box.write(box.home().resolve(".codex/config.toml"), """
                # Mine.
                [mcp_servers.common]
                command = "node" # from the PATH
                args = %s
                tool_timeout_sec = 120

                [mcp_servers.common.env]
                WHO = "common"
                """.formatted(
                        mock("common").path("args")));
        write(".config/opencode/opencode.json", Jsons.json("""
                {model: 'stub/none', provider: {stub: {npm: '@ai-sdk/openai-compatible', models: {none: {}},
                 options: {baseURL: 'http://127.0.0.1:18702/v1'}}}}"""));
    }

    private static ObjectNode mock(String who, Object... more) {
        ObjectNode server = Servers.mock(
                Stream.concat(Stream.of("--only", "info"), Stream.of(more)).toArray());
        return server.set("env", Jsons.object("WHO", who));
    }

    private static void write(String file, JsonNode content) {
        box.write(box.home().resolve(file), content.toPrettyString());
    }

    @AfterAll
    static void close() {
        if (box != null) {
            box.close();
        }
    }

    /** Runs in the project's folder. Leading {@code NAME=value} words set variables. */
    private static Command inside(Object... commandLine) {
        List<Object> line = new ArrayList<>(List.of("nsenter", "-t", namespace, "-n"));
        line.addAll(ROOT ? List.of() : List.of("-U", "--preserve-credentials"));
        line.addAll(List.of("env", "-C", project));
        line.addAll(List.of(commandLine));
        return box.exec(line.toArray());
    }

    /** Gives the first line of stdout that holds all of these. */
    private static String awaitOutput(Command command, String... parts) {
        Supplier<Optional<String>> line = () -> command.out()
                .lines()
                .filter(each -> Stream.of(parts).allMatch(each::contains))
                .findFirst();
        Wait.untilAsserted(
                () -> assertThat(!command.process().isAlive() || line.get().isPresent())
                        .as("%s", command)
                        .isTrue());
        return line.get().orElseThrow(() -> new AssertionError(List.of(parts) + " never came: " + command));
    }

    private static Command model(int port) {
        Command model = inside("node", TOOLS.resolve("model.mjs"), port, "info");
        awaitOutput(model, "listening");
        return model;
    }

    /** No editor has {@code GREETING}, so only a server of the daemon can answer with it. */
    private static void assertEachServerAnswered(String results) {
        assertThat(results.replace("\\", ""))
                .contains(
                        "\"WHO\":\"alone:from-the-shell\"",
                        "\"WHO\":\"common\"",
                        "\"WHO\":\"here\"",
                        "\"cwd\":\"" + project + "\"");
    }

    @Test
    void claudeCodeCallsTools() {
        assertThat(inside("claude", "mcp", "list").endInput().succeeds().out().lines())
                .filteredOn(line -> line.contains("✔ Connected"))
                .hasSize(SERVERS.size());
        Command claude =
                inside("claude", "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json");
        control(claude, "{subtype: 'initialize'}");
        Wait.untilAsserted(() -> assertThat(
                        Jsons.parse(control(claude, "{subtype: 'mcp_status'}")).findValuesAsText("status"))
                .containsExactly("connected", "connected", "connected"));

        assertEachServerAnswered(SERVERS.stream()
                .map(server ->
                        control(claude, "{subtype: 'mcp_call', tool: 'mcp__" + server + "__info', arguments: {}}"))
                .collect(Collectors.joining()));
        claude.endInput().exitCode();
    }

    private static String control(Command claude, String request) {
        String id = UUID.randomUUID().toString();
        claude.type(Jsons.object("type", "control_request", "request_id", id, "request", Jsons.json(request)) + "\n");
        return awaitOutput(claude, "control_response", id);
    }

    @Test
    void codexCallsTools() {
        Command codex = inside("codex", "app-server");
        rpc(codex, "initialize", Jsons.json("{clientInfo: {name: 'test', version: '1'}}"));
        codex.type("{\"method\":\"initialized\"}\n");
        String thread = Jsons.parse(rpc(codex, "thread/start", Jsons.object("cwd", project.toString())))
                .at("/result/thread/id")
                .asText();

        assertEachServerAnswered(SERVERS.stream()
                .map(server -> rpc(
                        codex,
                        "mcpServer/tool/call",
                        Jsons.object("threadId", thread, "server", server, "tool", "info", "arguments", Map.of())))
                .collect(Collectors.joining()));
        codex.endInput().exitCode();
    }

    private static String rpc(Command codex, String method, JsonNode params) {
        String id = UUID.randomUUID().toString();
        codex.type(Jsons.object("id", id, "method", method, "params", params) + "\n");
        return awaitOutput(codex, id);
    }

    @Test
    void copilotCallsTools() {
        Command model = model(18701);

        inside(
                        "COPILOT_OFFLINE=true",
                        "COPILOT_PROVIDER_BASE_URL=http://127.0.0.1:18701/v1",
                        "COPILOT_MODEL=none",
                        "copilot",
                        "-p",
                        "hi",
                        "--allow-tool=alone",
                        "--allow-tool=common",
                        "--allow-tool=here")
                .endInput()
                .succeeds();

        assertEachServerAnswered(model.out());
    }

    @Test
    void openCodeCallsTools() {
        Command model = model(18702);

        inside("opencode", "run", "hi").endInput().succeeds();

        assertEachServerAnswered(model.out());
    }

    /** Without an account Gemini CLI goes no further than a ping.  */
    @Test
    void geminiConnects() {
        Command list = inside("GEMINI_CLI_TRUST_WORKSPACE=true", "gemini", "mcp", "list")
                .endInput()
                .succeeds();

        assertThat(list.err().lines())
                .as("%s", list)
                .filteredOn(line -> line.contains("- Connected"))
                .map(line -> line.split("[ :]")[1])
                .containsExactlyInAnyOrderElementsOf(SERVERS);
    }
}
