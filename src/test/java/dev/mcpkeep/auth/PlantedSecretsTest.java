package dev.mcpkeep.auth;

import static dev.mcpkeep.testing.Jsons.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.remote.MockRemote;
import dev.mcpkeep.remote.MockRemote.Action;
import dev.mcpkeep.remote.MockRemote.Hit;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Pending;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Plants secrets wherever a config can hold one, makes everything fail, and searches all that the daemon says or keeps. */
class PlantedSecretsTest {
    private static final String PLANTED = "planted";

    @AutoClose
    final MockRemote mock = new MockRemote();

    @AutoClose
    final MockRemote untrusted = new MockRemote(true);

    @AutoClose
    final MockRemote gone = new MockRemote();

    @AutoClose
    final Sandbox sandbox = new Sandbox()
            .env("PATH_TOKEN", "planted-in-path")
            .env("API_TOKEN", "planted-in-variable")
            .env("ARG_SECRET", "planted-in-argument");

    final Map<String, ObjectNode> config = new TreeMap<>();

    /** All that the server was sent, as a careless server repeats it. */
    private static String echo(Hit hit) {
        return hit.exchange().getRequestURI() + " "
                + Stream.of("Authorization", "X-Plain", "X-Key")
                        .map(hit::header)
                        .toList();
    }

    private ObjectNode remote(String name, String origin) {
        ObjectNode entry = object(
                "url",
                origin.replace("//", "//me:planted-password@") + "/" + name + "/${PATH_TOKEN}?api_key=planted-in-query",
                "headers",
                object("X-Plain", "planted-in-header"),
                "auth",
                object("type", "env", "var", "API_TOKEN", "header", "X-Key"),
                "maxMessageBytes",
                10_000);
        config.put(name, entry);
        return entry;
    }

    private ObjectNode failing(String name, Action action) {
        mock.on(
                hit -> hit.path().startsWith("/" + name + "/")
                        && !hit.method().contains("initialize")
                        && hit.header("Mcp-Session-Id") != null,
                action);
        return remote(name, mock.origin());
    }

    private void plantRemote() {
        for (int status : new int[] {302, 400, 401, 403, 404, 429, 500}) {
            failing(
                    "json" + status,
                    hit -> hit.with("Retry-After", "999")
                            .with("WWW-Authenticate", "Bearer realm=\"" + echo(hit) + "\"")
                            .send(status, object("error", echo(hit))));
        }
        failing("page", hit -> hit.send(502, echo(hit)));
        failing("garbage", hit -> hit.send(200, echo(hit)));
        failing("events", hit -> hit.stream("data: " + echo(hit) + "\n\n").end());
        failing("huge", hit -> hit.send(200, hit.text(echo(hit).repeat(500))));
        failing("cut", Hit::cut);
        failing("hung", _ -> {}).put("timeoutMs", 500);
        failing(
                "loop",
                hit -> hit.with("Location", hit.exchange().getRequestURI().toString())
                        .send(307, ""));
        failing(
                "astray",
                hit -> hit.with("Location", gone.origin() + hit.exchange().getRequestURI())
                        .send(307, ""));
        failing("static", hit -> hit.send(401, echo(hit)))
                .set("auth", object("type", "static", "value", "planted-literal"));
        failing("minted", hit -> hit.send(400, object("error", echo(hit))))
                .set("auth", object("type", "command", "command", "echo planted-by-command"));
        ObjectNode editors = failing("editor", hit -> hit.send(400, object("error", echo(hit))));
        editors.put("url", editors.path("url").asText().replace("me:planted-password@", ""))
                .remove("auth");
        remote("refused", gone.origin());
        remote("tls", untrusted.origin());
        remote("command", mock.origin())
                .set(
                        "auth",
                        object(
                                "type",
                                "command",
                                "command",
                                "echo $API_TOKEN >&2; echo planted-half; false planted-in-line"));
        remote("unset", mock.origin()).put("caFile", "${NOT_SET}");

        mock.on(
                        "/.well-known/oauth-protected-resource",
                        hit -> hit.send(
                                200,
                                object("resource", mock.origin(), "authorization_servers", List.of(mock.origin()))))
                .on(
                        "/.well-known/oauth-authorization-server",
                        hit -> hit.send(
                                200, object("issuer", mock.origin(), "token_endpoint", mock.origin() + "/token")))
                .on(
                        "/token",
                        hit -> hit.send(
                                401,
                                object(
                                        "error",
                                        "invalid_client",
                                        "error_description",
                                        echo(hit) + " planted-client-secret")));
        remote("oauth", mock.origin())
                .set(
                        "auth",
                        object(
                                "type",
                                "oauth",
                                "grant",
                                "client_credentials",
                                "clientId",
                                "c",
                                "clientSecret",
                                "planted-client-secret"));
    }

    private void plantLocal() {
        Path envFile = sandbox.write(sandbox.path("vars"), "ANY=planted-in-file\n");
        for (String program : List.of("sh", "no-such-program")) {
            config.put(
                    program,
                    object(
                            "command",
                            program,
                            "args",
                            List.of(
                                    "-c",
                                    "echo \"$@\" $DB_PASSWORD $ANY | tee /dev/stderr; exit 1",
                                    "sh",
                                    "${ARG_SECRET}",
                                    "--api-key=planted-in-flag"),
                            "env",
                            object("DB_PASSWORD", "planted-in-env"),
                            "envFile",
                            envFile));
        }
    }

    @Test
    void noneShows() throws IOException {
        gone.stop();
        plantRemote();
        plantLocal();
        Daemon daemon = sandbox.config(config).serve();
        Map<String, String> said = new TreeMap<>();
        Map<String, Pending> calls = new TreeMap<>();
        config.keySet()
                .forEach(name -> calls.put(
                        name,
                        daemon.client(name, Transport.MODERN)
                                .header("X-Mcpkeep-Token", daemon.token())
                                .header("Authorization", "Bearer planted-by-editor")
                                .call("write")));
        calls.forEach(
                (name, call) -> said.put("the error of " + name, call.error().toString()));
        assertThat(said.get("the error of json400"))
                .as("a server's words are shown, masked")
                .contains("***");
        assertThat(mock.hits().stream().map(PlantedSecretsTest::echo).collect(Collectors.joining()))
                .contains(
                        "planted-in-path",
                        "planted-in-query",
                        "planted-in-header",
                        "planted-in-variable",
                        "planted-by-command",
                        "planted-by-editor");

        for (String path : List.of(
                "/status", "/api/status", "/api/doctor", "/metrics", "/.well-known/oauth-protected-resource/editor")) {
            said.put(path, daemon.get(path).body());
        }
        said.put("login", daemon.cli("login", "oauth").toString());
        said.put("status", daemon.cli("status").toString());
        sandbox.config("{\"a\": {\"headers\": {\"X\": \"planted-in-broken-file\" planted}}}");
        said.put("reload", daemon.admin("/admin/reload", "").body());
        daemon.stop();
        said.put("serve", daemon.command().toString());
        try (Stream<Path> files = Files.walk(sandbox.stateDir())) {
            for (Path file : files.filter(each -> each.getFileName().toString().startsWith("bridge.log"))
                    .toList()) {
                said.put(file.toString(), Files.readString(file));
            }
        }
        assertThat(daemon.log()).contains("[sh]", "[command]");
        String basic = Base64.getEncoder().encodeToString("me:planted-password".getBytes(UTF_8));
        assertThat(said).allSatisfy((_, text) -> assertThat(text).doesNotContain(PLANTED, basic, daemon.token()));
    }
}
