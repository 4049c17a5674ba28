package dev.mcpkeep.interop;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Servers;
import java.nio.file.Path;
import java.util.Map;

/** The servers that every official client is tried against. */
final class RealServers {
    private RealServers() {}

    static Daemon serve() {
        Sandbox sandbox = new Sandbox();
        Path v2 = Servers.NODE_DIR.resolve("sdk/v2-server.mjs");
        ObjectNode memory = Servers.reference("memory");
        memory.set("env", Jsons.object("MEMORY_FILE_PATH", sandbox.path("memory.jsonl")));
        return sandbox.config(Map.of(
                        "everything", Servers.reference("everything"),
                        "filesystem", Servers.reference("filesystem", sandbox.folder("configured")),
                        "memory", memory,
                        "v2", Servers.node(v2),
                        "v2-modern", Servers.node(v2, "modern"),
                        "mock", Servers.mock()))
                .serve();
    }
}
