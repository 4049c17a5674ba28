package dev.mcpkeep.hosts;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A file cannot be read or edited. The message gives the line and the cause. */
final class Unreadable extends IOException {
    Unreadable(@Nullable String cause) {
        super(cause);
    }
}
