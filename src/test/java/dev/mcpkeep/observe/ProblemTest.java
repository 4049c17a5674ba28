package dev.mcpkeep.observe;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.remote.MockRemote;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/** The remedy that goes with each real failure. */
class ProblemTest {
    private static ObjectNode dyingWith(String words) {
        return Jsons.object("command", "sh", "args", List.of("-c", "echo \"$0\" >&2; exit 1", words));
    }

    @Test
    void theRemedyFitsTheCause() {
        record Case(ObjectNode definition, String remedy) {}
        try (MockRemote forbidding = new MockRemote().on(_ -> true, hit -> hit.send(403, ""));
                MockRemote hanging = new MockRemote().on("tools/call", _ -> {}).on("ping", _ -> {});
                MockRemote broken = new MockRemote().on(_ -> true, hit -> hit.send(500, ""))) {
            Map<String, Case> plain = Map.of(
                    "absent", new Case(Jsons.object("command", "no-such-program"), "Install the program"),
                    "script", new Case(Servers.node(Servers.NODE_DIR.resolve("gone.mjs")), "script or package"),
                    "port", new Case(dyingWith("listen EADDRINUSE :::3000"), "stop-first"),
                    "database", new Case(dyingWith("connect ECONNREFUSED 127.0.0.1:5432"), "Start the service"),
                    "keyless", new Case(dyingWith("Missing API_KEY"), "`envFile`"),
                    "odd", new Case(dyingWith("the clock is blocked"), "last words with `mcpkeep logs --server odd`"),
                    "mute",
                            new Case(
                                    Jsons.object("command", "sleep", "args", List.of("600"), "startupTimeoutMs", 50),
                                    "startupTimeoutMs"),
                    "down", new Case(Jsons.object("url", "http://127.0.0.1:" + Sandbox.freePort() + "/mcp"), "`url`"),
                    "broken", new Case(Jsons.object("url", broken.url()), "server is up"),
                    "forbidding",
                            new Case(
                                    Jsons.object(
                                            "url",
                                            forbidding.url(),
                                            "headers",
                                            Map.of("Authorization", "Bearer of-no-use")),
                                    "`headers`"));
            Map<String, Case> cases = new HashMap<>(plain);
            cases.put("advert", new Case(Jsons.object("autoDetect", Map.of("file", "none.json")), "`autoDetect`"));
            cases.put("misspelt", new Case(Jsons.object("url", broken.origin() + "/typo"), "`url`"));
            cases.put(
                    "tokenless",
                    new Case(
                            Jsons.object("url", broken.url(), "auth", Map.of("command", "no-such-program")),
                            "token command"));
            cases.put("slow", new Case(Jsons.object("url", hanging.url(), "timeoutMs", 500), "raise `timeoutMs`"));
            cases.put(
                    "muttering",
                    new Case(
                            Jsons.object(
                                    "command",
                                    "sh",
                                    "args",
                                    List.of("-c", "echo .env not found >&2; exec sleep 600"),
                                    "startupTimeoutMs",
                                    300),
                            "startupTimeoutMs"));
            broken.on("/typo", hit -> hit.send(404, Jsons.object("error", "Not Found")));
            Map<String, ObjectNode> servers = new HashMap<>();
            cases.forEach((name, each) -> servers.put(name, each.definition()));

            try (Daemon daemon = Daemon.serving(servers)) {
                daemon.connect("slow").call("write").error();
                SoftAssertions softly = new SoftAssertions();
                cases.forEach((name, each) -> {
                    if (!name.equals("slow")) {
                        daemon.get("/api/servers/" + name + "/tools?start=1");
                    }
                    JsonNode problem = daemon.status(name).path("problem");
                    softly.assertThat(problem.path("remedy").asText())
                            .as(name + ": " + problem)
                            .contains(each.remedy());
                });
                softly.assertAll();
            }
        }
    }
}
