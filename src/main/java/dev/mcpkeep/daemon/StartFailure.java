package dev.mcpkeep.daemon;

import org.jspecify.annotations.Nullable;

/** Why the daemon cannot start. The message names the cause and the remedy. */
public final class StartFailure extends RuntimeException {
    public static final int PORT_TAKEN = 3;

    private static final long serialVersionUID = 1;

    private final int exitCode;

    public StartFailure(String message) {
        this(1, message, null);
    }

    public StartFailure(int exitCode, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.exitCode = exitCode;
    }

    public int exitCode() {
        return exitCode;
    }
}
