package dev.mcpkeep.cli;

import org.jspecify.annotations.Nullable;

/** A failure that is shown to the user without a stack trace. Its message names the cause and the remedy. */
public final class CliException extends RuntimeException {
    private final int exitCode;

    public CliException(String message) {
        this(1, message, null);
    }

    public CliException(String message, Throwable cause) {
        this(1, message, cause);
    }

    public CliException(int exitCode, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.exitCode = exitCode;
    }

    public int exitCode() {
        return exitCode;
    }
}
