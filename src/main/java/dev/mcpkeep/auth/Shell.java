package dev.mcpkeep.auth;

import dev.mcpkeep.process.Outcome;
import java.io.IOException;
import java.time.Duration;

/** Runs a line to its end, or ends it at the timeout. It blocks. */
public interface Shell {
    Outcome run(String server, String line, Duration timeout) throws IOException;
}
