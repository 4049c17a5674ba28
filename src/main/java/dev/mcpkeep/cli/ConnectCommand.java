package dev.mcpkeep.cli;

import dev.mcpkeep.service.Instance;
import dev.mcpkeep.shim.Shim;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Speak MCP on stdio, for an editor without HTTP. Starts the daemon when needed.",
        footer = {"", "Examples:", "  mcpkeep connect memory", "  mcpkeep connect --servers memory,files"})
public final class ConnectCommand implements Callable<Integer> {
    @Mixin
    DaemonOptions daemon = new DaemonOptions();

    @Parameters(arity = "0..1", paramLabel = "NAME", description = "The server (default: all of them, as one).")
    @Nullable
    String name;

    @Option(names = "--servers", split = ",", paramLabel = "NAME", description = "Only these servers, as one.")
    List<String> servers = new ArrayList<>();

    @Option(names = "--project", paramLabel = "DIR", description = "The project's folder (default: the current one).")
    @Nullable
    Path project;

    /**
     * Reads the arguments as editors' entries have them, and gives null for anything else, which picocli then reads or
     * refuses. Its classes are too old for the start-up cache, and loading them more than doubles the shim's start.
     */
    static @Nullable ConnectCommand ofPlain(List<String> args) {
        ConnectCommand command = new ConnectCommand();
        for (Iterator<String> words = args.iterator(); words.hasNext(); ) {
            String word = words.next();
            if (isValue(word) && command.name == null) {
                command.name = word;
            } else if (!words.hasNext() || !command.take(word, words.next())) {
                return null;
            }
        }
        return command;
    }

    private boolean take(String option, String value) {
        if (!isValue(value)) {
            return false;
        }
        if (option.equals("--port") && daemon.port == null && value.matches("[1-9][0-9]{0,4}")) {
            daemon.port = Integer.valueOf(value);
            return daemon.port <= 65535;
        }
        if (option.equals("--config") && daemon.config == null) {
            daemon.config = Path.of(value);
            return true;
        }
        if (option.equals("--project") && project == null) {
            project = Path.of(value);
            return true;
        }
        return option.equals("--servers") && servers.addAll(List.of(value.split(",")));
    }

    private static boolean isValue(String word) {
        return !word.isEmpty() && !word.startsWith("-") && !word.contains("\"");
    }

    @Override
    public Integer call() throws InterruptedException {
        if (name != null && !servers.isEmpty()) {
            throw new CliException(2, "give either a server's name or --servers, not both", null);
        }
        Instance instance = daemon.instance();
        new Shim(
                        instance,
                        target(),
                        project == null
                                ? currentProject(instance)
                                : project.toAbsolutePath().normalize())
                .run();
        return 0;
    }

    private String target() {
        if (name != null) {
            return "/" + DaemonClient.encode(name) + "/mcp";
        }
        return servers.isEmpty()
                ? "/mcp"
                : servers.stream().map(DaemonClient::encode).collect(Collectors.joining(",", "/mcp?servers=", ""));
    }

    /** An editor that knows of no project starts its servers in one of these folders, which must not pass for one. */
    private static @Nullable Path currentProject(Instance instance) {
        Path here = Path.of("").toAbsolutePath();
        String last = String.valueOf(here.getFileName());
        return here.getParent() == null || here.equals(instance.home().user()) || last.equalsIgnoreCase("system32")
                ? null
                : here;
    }
}
