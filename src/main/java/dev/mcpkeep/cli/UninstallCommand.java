package dev.mcpkeep.cli;

import dev.mcpkeep.config.Home;
import dev.mcpkeep.hosts.Hosts;
import dev.mcpkeep.hosts.Report;
import dev.mcpkeep.hosts.Wiring;
import dev.mcpkeep.service.Service;
import dev.mcpkeep.store.StateLock;
import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        description = "Give editors their own entries back, stop the daemon and remove autostart. Keeps servers.json."
                + " With --client, restores only those editors.",
        footer = {"", "Example:", "  mcpkeep uninstall --client cursor"})
public final class UninstallCommand implements Callable<Integer> {
    @Mixin
    ClientOption clients = new ClientOption();

    @Mixin
    DaemonOptions daemon = new DaemonOptions();

    @Mixin
    YesOption yes = new YesOption();

    @Override
    public Integer call() throws IOException {
        Wiring wiring = new Wiring(Home.of(daemon.config));
        Report restored = Reports.print(wiring.restore(clients.orElse(Hosts.ALL)));
        if (restored.lines().isEmpty()) {
            Out.note(clients.given() ? "mcpkeep has not wired that editor" : "no editor is wired");
        }
        if (!clients.given()) {
            removeService();
            Reports.print(wiring.giveBack());
        }
        return restored.failed() ? 1 : 0;
    }

    private void removeService() throws IOException {
        Home home = daemon.instance().home();
        if (!Files.isDirectory(home.state())) {
            return;
        }
        Service service = daemon.service();
        if ((StateLock.holder(home) != null || service.autostart().isRegistered()) && service.retire()) {
            Out.ok("stopped the daemon");
        }
        if (service.autostart().unregister()) {
            Out.ok("removed autostart");
        }
        Out.note("servers.json, the log and the installed copy stay in " + home.folder());
    }
}
