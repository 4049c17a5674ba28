package dev.mcpkeep.process;

/**
 * How a command that was run to its end went.
 *
 * @param exitCode -1 if it timed out
 * @param stdout as written, so it may hold secrets
 * @param stderrTail the end of stderr, with secrets masked
 */
public record Outcome(int exitCode, boolean timedOut, String stdout, String stderrTail) {
    public boolean succeeded() {
        return exitCode == 0;
    }

    @Override
    public String toString() {
        return (timedOut ? "timed out" : "exited code " + exitCode) + (stderrTail.isEmpty() ? "" : ": " + stderrTail);
    }
}
