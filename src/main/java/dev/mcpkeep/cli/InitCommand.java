package dev.mcpkeep.cli;

import dev.mcpkeep.hosts.Host;
import dev.mcpkeep.hosts.Plan;
import dev.mcpkeep.hosts.Request;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description =
                "Move the servers of all your editors to the daemon, and start it. Shows the plan and asks first.",
        footer = {"", "Examples:", "  mcpkeep init", "  mcpkeep init --client vscode,cursor --yes"})
public final class InitCommand implements Callable<Integer> {
    @Mixin
    ClientOption clients = new ClientOption();

    @Mixin
    SourceOptions source = new SourceOptions();

    @Option(
            names = "--port",
            paramLabel = "N",
            converter = DaemonOptions.Port.class,
            description = "The daemon's port (default: the one in use, else 8791).")
    @Nullable
    Integer port;

    @Option(
            names = "--share",
            split = ",",
            paramLabel = "NAME",
            description = "Run one process of these servers for all editors.")
    List<String> share = new ArrayList<>();

    @Option(names = "--project", description = "Wire this folder's project files too, through the shim.")
    boolean project;

    @Mixin
    StartOptions start = new StartOptions();

    @Mixin
    YesOption yes = new YesOption();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Setup setup = new Setup(source.ownConfig(), port);
        List<Host> hosts = clients.orElse(setup.installedHosts());
        Request request = source.applyTo(setup.initialising(hosts)).sharing(share);
        Plan plan = setup.wiring.plan(project ? request.with(Request.Option.PROJECT_FILES) : request);
        boolean running = setup.requirePort(plan.takesOverPacemaker());
        if (hosts.isEmpty()) {
            Out.warn("no editor was found; name one with --client");
        } else {
            Out.note("editors: " + hosts.stream().map(Host::label).collect(Collectors.joining(", ")));
        }
        Setup.show(plan);
        if (!agreed(setup, plan, running)) {
            Out.note("nothing was changed");
            return 0;
        }
        setup.installation.install();
        boolean written = !Reports.print(setup.wiring.apply(plan)).failed();
        if (setup.bringUp(start) && !plan.imported().isEmpty()) {
            setup.reload();
            if (plan.importsVariables()) {
                // A daemon has only the variables that were saved when it started.
                setup.service.restart(false);
            }
        }
        if (!start.noStart) {
            written &= new FirstLook(setup, plan, yes).run();
        }
        return written ? 0 : 1;
    }

    private boolean agreed(Setup setup, Plan plan, boolean running) {
        Optional<String> autostart =
                start.noAutostart || setup.service.autostart().isRegistered()
                        ? Optional.empty()
                        : setup.service.autostart().describe();
        boolean starts = !start.noStart && !running;
        boolean installs = !setup.installation.isCurrent();
        if (plan.changesNothing() && !plan.takesOverPacemaker() && autostart.isEmpty() && !starts && !installs) {
            Out.ok("there is nothing to change");
            return true;
        }
        if (installs) {
            Out.note("this build will be installed as " + setup.installation.launcher()
                    + "; put that folder on your PATH to type just mcpkeep");
        }
        autostart.ifPresent(entry -> Out.note("autostart will be " + entry));
        if (starts) {
            Out.note("the daemon will be started at " + setup.instance.url());
        }
        if (!start.noStart && plan.proposals().values().stream().anyMatch(policy -> !policy.settled())) {
            Out.note(
                    "each server will be started once; a new one that proves to have no sessions, or only read-only tools, will be shared");
        }
        return yes.confirm("Go ahead?");
    }
}
