package dev.mcpkeep.core.pool;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.config.Tuning;
import dev.mcpkeep.core.catalog.Catalogs;
import dev.mcpkeep.core.port.Ports;
import java.util.HashMap;
import java.util.Map;

/** What all servers share. */
public record Commons(
        Ports ports, Tuning tuning, Catalogs catalogs, SpawnGate spawnGate, Map<String, ObjectNode> storedMemories) {
    public static Commons load(Ports ports, Tuning tuning) {
        return new Commons(
                ports,
                tuning,
                new Catalogs(ports),
                new SpawnGate(ports.clock(), tuning),
                new HashMap<>(ports.store().load(Memory.FOLDER)));
    }
}
