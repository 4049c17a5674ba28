package dev.mcpkeep.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Opens the dashboard with a new session. */
@Command(
        description = "Open the dashboard in a browser. Its link works once, within 5 minutes.",
        footer = {"", "Example:", "  mcpkeep dashboard"})
public final class DashboardCommand implements Callable<Integer> {
    @Mixin
    DaemonOptions daemon = new DaemonOptions();

    @Mixin
    JsonOption json = new JsonOption();

    @Option(names = "--no-open", description = "Only print the link. So does --json.")
    boolean noOpen;

    @Override
    public Integer call() {
        JsonNode link = daemon.client().post("/admin/dashboard", null);
        if (json.given()) {
            Out.json(link);
            return 0;
        }
        String url = link.path("url").asText();
        Out.line(url);
        if (!noOpen && !Browser.open(url)) {
            System.err.println("No browser could be opened here. The link above works once, within 5 minutes.");
        }
        return 0;
    }
}
