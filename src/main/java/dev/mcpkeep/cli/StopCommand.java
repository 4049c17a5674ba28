package dev.mcpkeep.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        description = "Stop the daemon, and keep it stopped until start.",
        footer = {"", "Example:", "  mcpkeep stop"})
public final class StopCommand implements Runnable {
    @Mixin
    DaemonOptions daemon = new DaemonOptions();

    @Mixin
    YesOption yes = new YesOption();

    @Override
    public void run() {
        boolean stopped = daemon.service().stop();
        Out.ok((stopped ? "stopped mcpkeep" : "mcpkeep was not running") + "; it stays stopped until: mcpkeep start");
    }
}
