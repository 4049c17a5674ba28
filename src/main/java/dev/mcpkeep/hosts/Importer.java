package dev.mcpkeep.hosts;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.hosts.Request.Option;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which server each entry of each editor stands for, and adds the servers that are new. */
final class Importer {
    /** What an entry is to us. */
    sealed interface Standing {}

    /** It points at the daemon already, or at mcp-pacemaker. */
    record Linked(Link link) implements Standing {}

    /** The editor runs it, and the daemon could. */
    record Own(ObjectNode definition) implements Standing {}

    record Left(String reason) implements Standing {}

    record Seen(Entry entry, Standing standing) {}

    private final Survey survey;
    private final Definitions definitions;
    private final IdentityHashMap<HostFile, List<Seen>> seen = new IdentityHashMap<>();
    private final IdentityHashMap<HostFile, Map<String, Path>> overrides = new IdentityHashMap<>();
    private final Map<String, Policy> proposals = new LinkedHashMap<>();

    Importer(Survey survey) {
        this.survey = survey;
        this.definitions = new Definitions(survey.config.definitions());
        if (survey.pacemaker != null && survey.takesOver()) {
            survey.pacemaker.servers().forEach(this::takeFromPacemaker);
        }
        survey.sources.stream()
                .flatMap(file -> entriesOf(file).stream())
                .sorted(Comparator.comparing(each -> each.entry().ofProject()))
                .forEach(this::take);
    }

    Definitions definitions() {
        return definitions;
    }

    /** The policy of each new server that came without one. */
    Map<String, Policy> proposals() {
        return proposals;
    }

    List<Seen> entriesOf(HostFile file) {
        return seen.computeIfAbsent(
                file,
                _ -> file.entries().stream()
                        .map(entry -> new Seen(entry, standingOf(entry)))
                        .toList());
    }

    /** The servers that an entry leads to, or would once it is wired. */
    List<String> serversOf(Seen each) {
        return switch (each.standing()) {
            case Linked(Link link) -> link.servers();
            case Own(ObjectNode definition) ->
                definitions.find(each.entry().name(), definition).stream().toList();
            case Left _ -> List.of();
        };
    }

    /** A project's file that gives this name its own way to be reached; null if none does. */
    @Nullable
    Path overrideOf(HostFile file, String name) {
        return overrides.computeIfAbsent(file, survey::projectOverrides).get(name);
    }

    void leave(Entry entry, String reason) {
        survey.report.note(
                entry.host().label() + ": " + entry.name() + " is left as it is: " + survey.secrets.mask(reason));
    }

    private Standing standingOf(Entry entry) {
        Entry.headers(entry.value())
                .valueStream()
                .map(JsonNode::asText)
                .filter(value -> value.length() >= 8 && !value.matches(".*(\\$|\\{env:).*"))
                .forEach(survey.secrets::add);
        String theirs = survey.pacemakerServerOf(entry);
        if (theirs != null && survey.pacemaker != null) {
            return definitions
                    .find(theirs, requireNonNull(survey.pacemaker.servers().get(theirs)))
                    .or(() -> Optional.of(theirs).filter(definitions::has))
                    .<Standing>map(server -> new Linked(Link.to(server)))
                    .orElse(new Left("it points at " + Pacemaker.NAME + ", which mcpkeep init takes over"));
        }
        Link link = survey.linkOf(entry);
        if (link != null) {
            return new Linked(link);
        }
        if (Link.isShim(entry.value()) || Entry.headers(entry.value()).has(Address.TOKEN_HEADER)) {
            return new Left("it points at another mcpkeep");
        }
        Path override = overrideOf(entry.file(), entry.name());
        if (override != null) {
            return new Left(survey.machine.shorten(override) + " adds keys to it that would clash with ours");
        }
        try {
            ObjectNode definition = Translation.of(entry.host(), entry.value(), survey.machine);
            survey.config.obstacle(definition);
            return new Own(definition);
        } catch (CannotImport e) {
            return new Left(String.valueOf(e.getMessage()));
        }
    }

    private void take(Seen each) {
        Entry entry = each.entry();
        if (each.standing() instanceof Left(String reason)) {
            leave(entry, reason);
        }
        if (!(each.standing() instanceof Own(ObjectNode definition))
                || !serversOf(each).isEmpty()) {
            return;
        }
        Policy policy = Policy.propose(definition, entry.ofProject());
        if (survey.request.has(Option.REPLACE_UNUSED) && isUnused(entry.name())) {
            ObjectNode replacement = Entry.reachedLike(definitions.get(entry.name()), definition);
            definitions.put(entry.name(), policy.perProject() ? replacement.put("scope", "project") : replacement);
        } else {
            add(entry.name(), entry.host().id(), entry.host().label(), definition.deepCopy(), policy);
        }
    }

    private boolean isUnused(String server) {
        return definitions.isStored(server)
                && Stream.concat(survey.files.stream(), survey.sources.stream())
                        .flatMap(file -> entriesOf(file).stream())
                        .noneMatch(each -> serversOf(each).contains(server));
    }

    private void takeFromPacemaker(String name, ObjectNode definition) {
        try {
            survey.config.obstacle(definition);
            if (definitions.find(name, definition).isEmpty()) {
                Policy policy = definition.has("sharing") ? null : Policy.propose(definition, false);
                add(name, "pacemaker", Pacemaker.NAME, definition.deepCopy(), policy);
            }
        } catch (CannotImport e) {
            survey.report.warn(Pacemaker.NAME + ": " + name + " is not taken over: " + e.getMessage());
        }
    }

    private void add(String wanted, String originId, String origin, ObjectNode definition, @Nullable Policy policy) {
        String name = definitions.freeName(wanted, originId);
        if (!name.equals(wanted)) {
            String why = definitions.has(wanted) ? "another server has that name" : "that name cannot be used there";
            survey.report.note(origin + ": " + wanted + " keeps its name, but is " + name + " in servers.json: " + why);
        }
        if (policy != null) {
            policy.applyTo(definition);
            proposals.put(name, policy);
        }
        definitions.put(name, definition);
    }
}
