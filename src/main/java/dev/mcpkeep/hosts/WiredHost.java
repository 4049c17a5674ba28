package dev.mcpkeep.hosts;

import java.nio.file.Path;
import java.util.List;

/** An editor's file that points at the daemon. */
public record WiredHost(String id, String label, Path path, int port, String wiredAt, List<String> servers) {}
