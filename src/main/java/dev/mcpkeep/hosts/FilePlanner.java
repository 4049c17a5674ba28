package dev.mcpkeep.hosts;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.config.jsonc.Jsonc;
import dev.mcpkeep.hosts.Importer.Left;
import dev.mcpkeep.hosts.Importer.Linked;
import dev.mcpkeep.hosts.Importer.Own;
import dev.mcpkeep.hosts.Importer.Seen;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The changes to one editor's file: its own entries point at the daemon, and it gets the servers that it lacks. */
final class FilePlanner {
    /** The entry through which an editor without HTTP gets all the servers that it did not have, for one shim. */
    private static final String MERGED_NAME = "mcpkeep";

    private final Survey survey;
    private final Importer importer;
    private final Definitions definitions;
    private final Predicate<String> concerns;
    private final HostFile file;
    private final List<Change> changes = new ArrayList<>();

    private FilePlanner(Survey survey, Importer importer, HostFile file) {
        this.survey = survey;
        this.importer = importer;
        this.definitions = importer.definitions();
        this.concerns = survey.request.concerns();
        this.file = file;
    }

    static List<Change> changes(Survey survey, Importer importer, HostFile file) {
        FilePlanner planner = new FilePlanner(survey, importer, file);
        importer.entriesOf(file).forEach(planner::rewrite);
        if (!file.committed()) {
            planner.addMissing();
        }
        return planner.changes;
    }

    private void rewrite(Seen seen) {
        Entry entry = seen.entry();
        switch (seen.standing()) {
            case Left(String reason) -> leave(entry, reason);
            case Linked(Link link) when link.merged() -> {}
            case Linked(Link link) -> relink(entry, link);
            case Own _ -> adopt(seen);
        }
    }

    private void relink(Entry entry, Link link) {
        String server = link.servers().getFirst();
        if (!concerns.test(server)) {
            return;
        }
        if (definitions.has(server)) {
            point(entry.at(), entry.value(), link, true);
        } else if (survey.isRecorded(entry)) {
            changes.add(Change.removing(entry));
        } else {
            importer.leave(entry, "it points at the daemon's port, but servers.json has no " + server);
        }
    }

    private void adopt(Seen seen) {
        Entry entry = seen.entry();
        Optional<String> server = serverOf(seen);
        if (server.isEmpty()) {
            String why = definitions.has(entry.name())
                    ? "it differs from the one in servers.json"
                    : "it is not in servers.json";
            leave(entry, why + "; mcpkeep init imports it");
        } else if (concerns.test(server.get())) {
            if (importer.serversOf(seen).isEmpty()) {
                survey.report.warn(entry.host().label() + ": " + entry.name() + " gives way to a different server of"
                        + " that name in servers.json; mcpkeep uninstall brings it back");
            }
            point(entry.at(), entry.value(), Link.to(server.get()), false);
        }
    }

    private Optional<String> serverOf(Seen seen) {
        boolean byName = survey.request.has(Request.Option.CONFIG_WINS)
                && survey.request.wire().contains(file.host())
                && !seen.entry().ofProject();
        return importer.serversOf(seen).stream()
                .findFirst()
                .or(() -> Optional.of(seen.entry().name()).filter(name -> byName && definitions.has(name)));
    }

    private void leave(Entry entry, String reason) {
        if (concerns.test(entry.name())) {
            importer.leave(entry, reason);
        }
    }

    private void point(List<String> at, JsonNode current, Link link, boolean alreadyLinked) {
        JsonNode definition = link.merged()
                ? MissingNode.getInstance()
                : definitions.get(link.servers().getFirst());
        ObjectNode wanted = survey.address.entry(file, link, definition, current, alreadyLinked);
        if (!wanted.equals(current)) {
            changes.add(new Change(at, current, wanted, link.servers()));
        }
    }

    private void addMissing() {
        List<HostFile> layers = file.host().has(Host.Trait.LAYERED_FILES)
                ? survey.files.stream()
                        .filter(other -> other.host() == file.host() && !other.committed())
                        .toList()
                : List.of(file);
        List<Seen> present = layers.stream()
                .flatMap(layer -> importer.entriesOf(layer).stream())
                .filter(seen -> !seen.entry().ofProject())
                .toList();
        boolean takesAll =
                present.stream().anyMatch(seen -> seen.standing().equals(new Linked(new Link(List.of(), true))));
        if (layers.getFirst() != file || takesAll) {
            return;
        }
        List<String> missing = definitions.names().stream()
                .filter(concerns)
                .filter(server -> isOffered(server) && present.stream().noneMatch(seen -> covers(seen, server)))
                .toList();
        List<String> single = file.host().has(Host.Trait.STDIO_ONLY) ? merge(missing, present) : missing;
        single.forEach(server ->
                point(Jsonc.child(file.section(), server), MissingNode.getInstance(), Link.to(server), false));
    }

    /** Whether an entry has this server's name, or runs the same under another. */
    private boolean covers(Seen seen, String server) {
        return seen.entry().name().equals(server)
                || importer.serversOf(seen).stream().anyMatch(other -> isTheSame(other, server));
    }

    private boolean isTheSame(String other, String server) {
        return other.equals(server)
                || (!definitions.isStored(server)
                        && Definitions.runTheSame(definitions.get(other), definitions.get(server)));
    }

    /** A server stays with its editors if each of them has it for one project, switched off, or under another's name. */
    private boolean isOffered(String server) {
        JsonNode definition = definitions.get(server);
        if (Entry.isSwitchedOff(definition)
                || importer.overrideOf(file, server) != null
                || (file.host().has(Host.Trait.STDIO_ONLY) && Definitions.isPerProject(definition))) {
            return false;
        }
        List<Entry> users = survey.files.stream()
                .flatMap(other -> importer.entriesOf(other).stream())
                .filter(seen -> importer.serversOf(seen).contains(server))
                .map(Seen::entry)
                .toList();
        return users.isEmpty()
                || users.stream()
                        .anyMatch(entry -> !entry.ofProject()
                                && !Entry.isSwitchedOff(entry.value())
                                && !Definitions.isVariantOf(entry.name(), server));
    }

    /** Keeps the merged entry up to date, and gives the servers that cannot go into it. */
    private List<String> merge(List<String> missing, List<Seen> present) {
        Optional<Seen> existing = present.stream()
                .filter(seen -> seen.entry().name().equals(MERGED_NAME))
                .findFirst();
        if (existing.isPresent() && !(existing.get().standing() instanceof Linked(Link link) && link.merged())) {
            return missing;
        }
        List<String> before = existing.map(importer::serversOf).orElse(List.of());
        List<String> after = Stream.concat(
                        before.stream().filter(server -> definitions.has(server) || !concerns.test(server)),
                        missing.stream().filter(FilePlanner::fitsInList))
                .toList();
        if (after.isEmpty()) {
            existing.ifPresent(seen -> changes.add(Change.removing(seen.entry())));
        } else if (!after.equals(before) || after.stream().anyMatch(concerns)) {
            JsonNode current = existing.map(seen -> seen.entry().value()).orElse(MissingNode.getInstance());
            point(Jsonc.child(file.section(), MERGED_NAME), current, new Link(after, true), existing.isPresent());
        }
        return missing.stream()
                .filter(server -> !fitsInList(server) && !server.equals(MERGED_NAME))
                .toList();
    }

    private static boolean fitsInList(String server) {
        return !server.contains(",") && !server.startsWith("-");
    }
}
