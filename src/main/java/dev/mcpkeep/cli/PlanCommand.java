package dev.mcpkeep.cli;

import dev.mcpkeep.hosts.Host;
import dev.mcpkeep.hosts.Plan;
import dev.mcpkeep.hosts.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description =
                "Show what init would change; with --client and a servers.json, what install would. Writes nothing.")
public final class PlanCommand implements Callable<Integer> {
    @Mixin
    ClientOption clients = new ClientOption();

    @Mixin
    DaemonOptions daemon = new DaemonOptions();

    @Option(names = "--project", description = "Include this folder's project files.")
    boolean project;

    @Override
    public Integer call() throws IOException {
        Setup setup = new Setup(daemon);
        List<Host> hosts = clients.orElse(setup.installedHosts());
        boolean install = clients.given() && Files.exists(setup.instance.config()) && !project;
        Request request = install ? setup.installing(hosts) : setup.initialising(hosts);
        Plan plan = setup.wiring.plan(project ? request.with(Request.Option.PROJECT_FILES) : request);
        Setup.show(plan);
        Out.note(
                plan.changesNothing()
                        ? "there is nothing to change"
                        : "nothing was changed; mcpkeep " + (install ? "install" : "init")
                                + " does it, given the same options");
        return 0;
    }
}
