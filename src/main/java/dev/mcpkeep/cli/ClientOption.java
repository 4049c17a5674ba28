package dev.mcpkeep.cli;

import dev.mcpkeep.hosts.Host;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The mixin that says which editors a command is about. */
final class ClientOption {
    @Option(
            names = "--client",
            split = ",",
            paramLabel = "EDITOR",
            converter = HostName.class,
            completionCandidates = HostName.class,
            description = "Editors, with commas between: ${COMPLETION-CANDIDATES}.")
    List<Host> named = new ArrayList<>();

    boolean given() {
        return !named.isEmpty();
    }

    List<Host> orElse(List<Host> others) {
        return given() ? named.stream().distinct().toList() : others;
    }
}
