package dev.mcpkeep.hosts;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.config.ServerNames;
import dev.mcpkeep.wire.Json;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a request would change. Making one writes nothing. */
public final class Plan {
    record FileChanges(HostFile file, List<Change> changes) {}

    final Survey survey;
    final Importer importer;
    final List<FileChanges> files;

    Plan(Survey survey) throws IOException {
        this.survey = survey;
        if (!survey.config.exists()
                && survey.ledger.files().stream()
                        .anyMatch(wired -> !wired.entries().isEmpty())) {
            throw new IOException(survey.address.home().config() + " is gone, but editors still point at its servers;"
                    + " put it back, or run mcpkeep uninstall to give them their own entries again");
        }
        this.importer = new Importer(survey);
        for (String server : survey.request.share()) {
            share(server);
        }
        this.files = survey.targets.stream()
                .map(file -> new FileChanges(file, FilePlanner.changes(survey, importer, file)))
                .toList();
        configChanges().forEach(this::warnIfItCannotStart);
        if (survey.takesOver()) {
            survey.files.stream().filter(file -> !survey.targets.contains(file)).forEach(this::warnIfStranded);
        }
    }

    private void warnIfStranded(HostFile file) {
        if (file.entries().stream().anyMatch(entry -> survey.pacemakerServerOf(entry) != null)) {
            survey.report.warn(file.host().label() + " points at " + Pacemaker.NAME + " too, and loses those servers"
                    + " until you run: mcpkeep init --client " + file.host().id());
        }
    }

    private void share(String server) throws IOException {
        Definitions definitions = importer.definitions();
        if (!(definitions.get(server) instanceof ObjectNode definition)) {
            throw new IOException(ServerNames.unknown(server, definitions.names()));
        }
        definitions.put(server, definition.deepCopy().put("sharing", "shared"));
        importer.proposals()
                .computeIfPresent(server, (_, was) -> new Policy(true, was.perProject(), true, "you asked for it"));
    }

    private void warnIfItCannotStart(Change change) {
        String obstacle;
        try {
            obstacle = survey.config.obstacle(change.after());
        } catch (CannotImport e) {
            obstacle = e.getMessage();
        }
        if (obstacle != null) {
            survey.report.warn(change.at().getFirst() + " cannot start yet: " + obstacle);
        }
    }

    List<Change> configChanges() {
        return importer.definitions().changes();
    }

    /** Entries that are left alone, files that are skipped, and other things to know. */
    public Report remarks() {
        return survey.report;
    }

    /** The lines of the diff, with secrets masked. */
    public List<String> diff() {
        return Diff.of(this);
    }

    /** Whether no file's content would change. */
    public boolean changesNothing() {
        return configChanges().isEmpty()
                && files.stream().allMatch(file -> file.changes().isEmpty());
    }

    public boolean takesOverPacemaker() {
        return survey.takesOver();
    }

    /** Whether a file that was asked for cannot be read. */
    public boolean skipsFiles() {
        return !survey.skipped.isEmpty();
    }

    /** The policy proposed for each new server. */
    public Map<String, Policy> proposals() {
        return Collections.unmodifiableMap(importer.proposals());
    }

    /** The names of the servers that are new to {@code servers.json} or change there. */
    public List<String> imported() {
        return configChanges().stream().map(change -> change.at().getFirst()).toList();
    }

    /** Whether one of those takes a value from the daemon's environment. */
    public boolean importsVariables() {
        return configChanges().stream()
                .anyMatch(change ->
                        Json.text(change.after()).matches("(?s).*(?<!\\$)\\$\\{(?!workspaceFolder}|userHome}).*"));
    }

    /** The servers that will be there, but for those that are switched off there or in every editor that has them. */
    public List<String> activeServers() {
        Map<String, Boolean> wanted = new HashMap<>();
        survey.files.stream()
                .flatMap(file -> importer.entriesOf(file).stream())
                .forEach(seen -> importer.serversOf(seen)
                        .forEach(server -> wanted.merge(
                                server, !Entry.isSwitchedOff(seen.entry().value()), Boolean::logicalOr)));
        return importer.definitions().names().stream()
                .filter(server -> wanted.getOrDefault(server, true)
                        && !Entry.isSwitchedOff(importer.definitions().get(server)))
                .toList();
    }

    public boolean isPerProject(String server) {
        return Definitions.isPerProject(importer.definitions().get(server));
    }

    /** Whether it is a remote server that each editor signs in to. */
    public boolean editorAuthenticates(String server) {
        return Definitions.editorAuthenticates(importer.definitions().get(server));
    }
}
