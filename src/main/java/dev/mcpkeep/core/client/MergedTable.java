package dev.mcpkeep.core.client;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.core.upstream.Profile;
import dev.mcpkeep.wire.Codes;
import dev.mcpkeep.wire.Digest;
import dev.mcpkeep.wire.Field;
import dev.mcpkeep.wire.Json;
import dev.mcpkeep.wire.ListKind;
import dev.mcpkeep.wire.Message;
import dev.mcpkeep.wire.Methods;
import dev.mcpkeep.wire.Rpc;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The members' lists as one, and the way back from a name or URI in them to its server. Names are never parsed. */
final class MergedTable {
    static final int LONGEST_NAME = 48;

    private static final int DIGEST_LENGTH = 8;
    private static final int MAX_HANDLES = 4096;

    /** A member, and the request as it knows it. */
    record Route(Member member, Message request) {}

    private record Entry(Member member, ObjectNode item) {}

    private final Collection<Member> members;
    private final Map<ListKind, SortedMap<String, Entry>> tables = new EnumMap<>(ListKind.class);
    /** Ids of tasks and URIs that came in results and are in no list. */
    private final SequencedMap<String, Member> handles = new LinkedHashMap<>();

    /** @param members a live view, in order of name */
    MergedTable(Collection<Member> members) {
        this.members = members;
    }

    void invalidate() {
        tables.clear();
    }

    ObjectNode handshake(Message initialize, String version) {
        ObjectNode result = Profile.assumed("mcpkeep", version).result();
        result.set("protocolVersion", initialize.body().path("protocolVersion"));
        ObjectNode capabilities = result.withObjectProperty("capabilities");
        Stream.of(ListKind.values())
                .forEach(kind ->
                        capabilities.withObjectProperty(kind.capability()).put("listChanged", true));
        if (members.stream().anyMatch(member -> member.capabilities().has("tasks"))) {
            capabilities.set("tasks", Json.parse("{\"cancel\":{},\"requests\":{\"tools\":{\"call\":{}}}}"));
        }
        String instructions = members.stream()
                .filter(member -> !member.instructions().isBlank())
                .map(member ->
                        "## " + member.name() + "\n\n" + member.instructions().strip())
                .collect(Collectors.joining("\n\n"));
        return instructions.isEmpty() ? result : result.put("instructions", instructions);
    }

    ObjectNode list(ListKind kind) {
        ObjectNode result = Json.object();
        ArrayNode items = result.putArray(kind.key());
        table(kind)
                .forEach((key, entry) ->
                        items.add(Json.object().<ObjectNode>setAll(entry.item()).put(keyMember(kind), key)));
        return result;
    }

    private static String keyMember(ListKind kind) {
        return switch (kind) {
            case TOOLS, PROMPTS -> "name";
            case RESOURCES -> "uri";
            case TEMPLATES -> "uriTemplate";
        };
    }

    /** Of two servers that list one URI, the first by name has it. */
    private SortedMap<String, Entry> table(ListKind kind) {
        return tables.computeIfAbsent(kind, _ -> {
            SortedMap<String, Entry> table = new TreeMap<>();
            for (Member member : members) {
                boolean ambiguous = sharesPrefix(member);
                Predicate<String> taken = name -> ambiguous || table.containsKey(name);
                for (JsonNode listed : member.list(kind)) {
                    if (listed instanceof ObjectNode item) {
                        String own = item.path(keyMember(kind)).asText();
                        table.putIfAbsent(
                                keyMember(kind).equals("name") ? mergedName(member.name(), own, taken) : own,
                                new Entry(member, item));
                    }
                }
            }
            return table;
        });
    }

    /** Model APIs take only letters, digits, {@code _} and {@code -}, and editors add a prefix of their own. */
    static String mergedName(String server, String name, Predicate<String> taken) {
        String plain = prefix(server) + name;
        if (plain.length() <= LONGEST_NAME && !taken.test(plain)) {
            return plain;
        }
        int kept = Math.min(plain.length(), LONGEST_NAME - DIGEST_LENGTH - 1);
        kept -= Character.isHighSurrogate(plain.charAt(kept - 1)) ? 1 : 0;
        return plain.substring(0, kept) + "_" + Digest.of(server, name).substring(0, DIGEST_LENGTH);
    }

    /** Without this, a name would pass to the other server for as long as the first one had not listed. */
    private boolean sharesPrefix(Member member) {
        String prefix = prefix(member.name());
        return !prefix.equals(member.name() + "__")
                && members.stream()
                        .anyMatch(
                                other -> other != member && prefix(other.name()).equals(prefix));
    }

    private static String prefix(String server) {
        return Normalizer.normalize(server, Normalizer.Form.NFD)
                        .replaceAll("\\p{M}", "")
                        .replaceAll("[^A-Za-z0-9_-]", "_")
                + "__";
    }

    /** Whether a request that is in no table could be for this member, once it has listed. */
    static boolean mayOwn(Member member, Message request) {
        String name = request.string(Field.NAME);
        String prefix = prefix(member.name());
        return name != null
                ? name.startsWith(prefix.substring(0, Math.min(prefix.length(), LONGEST_NAME - DIGEST_LENGTH - 2)))
                : request.has(Field.URI) || request.method().equals(Methods.COMPLETE);
    }

    private static ListKind listThatNames(Message request) {
        return switch (request.method()) {
            case Methods.CALL_TOOL -> ListKind.TOOLS;
            case Methods.GET_PROMPT, Methods.COMPLETE -> ListKind.PROMPTS;
            default -> ListKind.RESOURCES;
        };
    }

    @Nullable
    Route route(Message request) {
        return switch (request.method()) {
            case Methods.CALL_TOOL, Methods.GET_PROMPT -> {
                Entry entry = table(listThatNames(request)).get(String.valueOf(request.string(Field.NAME)));
                yield entry == null
                        ? null
                        : new Route(
                                entry.member(),
                                request.set(Field.NAME, entry.item().path("name")));
            }
            case Methods.COMPLETE -> routeCompletion(request);
            default -> {
                String taskId = request.string(Field.TASK_ID);
                String uri = request.string(Field.URI);
                Member member = taskId != null ? handles.get(taskId) : uri != null ? ownerOf(uri) : null;
                yield member == null ? null : new Route(member, request);
            }
        };
    }

    private @Nullable Route routeCompletion(Message request) {
        ObjectNode params = request.body();
        if (!(params.get("ref") instanceof ObjectNode reference)) {
            return null;
        }
        if (reference.has("uri")) {
            Member member = ownerOf(reference.path("uri").asText());
            return member == null ? null : new Route(member, request);
        }
        Entry entry = table(ListKind.PROMPTS).get(reference.path("name").asText());
        if (entry == null) {
            return null;
        }
        reference.set("name", entry.item().path("name"));
        return new Route(entry.member(), request.withBody(params));
    }

    /** Who listed it, else who handed it out, else who listed what begins most like it, within its scheme. */
    private @Nullable Member ownerOf(String uri) {
        Entry listed = table(ListKind.RESOURCES).get(uri);
        if (listed != null || handles.containsKey(uri)) {
            return listed != null ? listed.member() : handles.get(uri);
        }
        Member best = null;
        int longest = uri.indexOf(':');
        for (ListKind kind : List.of(ListKind.TEMPLATES, ListKind.RESOURCES)) {
            for (Map.Entry<String, Entry> entry : table(kind).entrySet()) {
                int differsAt =
                        Arrays.mismatch(uri.toCharArray(), entry.getKey().toCharArray());
                int common = differsAt < 0 ? uri.length() : differsAt;
                if (common > Math.max(longest, 0)) {
                    longest = common;
                    best = entry.getValue().member();
                }
            }
        }
        return best;
    }

    void noteReply(Member member, Message reply) {
        if (reply.has(Field.TASK)) {
            noteHandle(reply.tree(Field.TASK).path("taskId"), member);
        } else if (member.capabilities().has("resources")) {
            reply.sketch(Field.CONTENT, 3)
                    .forEach(item -> noteHandle(
                            item.has("uri")
                                    ? item.path("uri")
                                    : item.path("resource").path("uri"),
                            member));
        }
    }

    private void noteHandle(JsonNode handle, Member member) {
        if (handle.isTextual()) {
            handles.putLast(handle.asText(), member);
            if (handles.size() > MAX_HANDLES) {
                handles.pollFirstEntry();
            }
        }
    }

    static Message notFound(Message request) {
        String uri = request.string(Field.URI);
        if (uri != null) {
            return Rpc.error(
                    request.id(),
                    Codes.LEGACY_RESOURCE_NOT_FOUND,
                    "No server has this resource.",
                    Json.object().put("uri", uri));
        }
        boolean named = Methods.mayAsk(request.method())
                || request.method().equals(Methods.COMPLETE)
                || request.has(Field.TASK_ID);
        return named
                ? Rpc.error(
                        request.id(),
                        Codes.INVALID_PARAMS,
                        "No server has " + requireNonNullElse(request.string(Field.NAME), "this")
                                + ". It may be hidden, or its server may be failing: see mcpkeep status.")
                : Rpc.error(request.id(), Codes.METHOD_NOT_FOUND, "Method not found: " + request.method());
    }
}
