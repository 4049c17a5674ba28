package dev.mcpkeep.daemon;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What {@code serve} was asked for.
 *
 * @param config {@code --config}
 * @param port 0 for any free one
 * @param cwd {@code --cwd}
 * @param auth false for {@code --no-auth}
 */
public record Options(
        @Nullable Path config,
        String host,
        int port,
        @Nullable Path cwd,
        boolean auth) {}
