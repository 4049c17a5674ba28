package dev.mcpkeep.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Servers;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs {@code src/test/node/sdk/clients.test.mjs} with each official TypeScript client. */
class TypeScriptClientsTest {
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
    @ValueSource(strings = {"v1-streamable", "v1-sse", "v2-legacy", "v2-modern"})
    void usesEveryFeature(String client) {
        Command run = daemon.sandbox()
                .env("CLIENT", client)
                .env("GATEWAY", daemon.uri("").toString())
                .env("TOKEN", daemon.token())
                .env("PROJECT", daemon.sandbox().folder(client).toString())
                .exec(
                        "node",
                        "--test",
                        "--test-force-exit",
                        "--test-reporter=spec",
                        Servers.NODE_DIR.resolve("sdk/clients.test.mjs"));

        assertThat(run.succeeds().out()).containsPattern("pass [1-9]\\d").contains("skipped 0");
    }
}
