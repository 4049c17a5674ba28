package dev.mcpkeep.core.port;

import dev.mcpkeep.config.ServerDef;
import org.jspecify.annotations.Nullable;

/** Turns a stored definition back into one that can run. */
public interface Definitions {
    /** Gives null if it is no longer valid, or its version is no longer installed. */
    @Nullable
    ServerDef restore(String name, String source, @Nullable String version);
}
