package dev.mcpkeep.hosts;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.wire.Json;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a server's processes are shared, and why.
 *
 * @param settled false while nothing is known of the server's state, so that a look at it may still allow sharing
 */
public record Policy(boolean shared, boolean perProject, boolean settled, String reason) {
    /** What is known of a server without running it, by the name of its package, image or program. */
    private record Known(Pattern name, boolean shared, boolean perProject, String reason) {
        static Known of(boolean shared, boolean perProject, String reason, String... names) {
            String any = Stream.of(names).map(Pattern::quote).collect(Collectors.joining("|"));
            return new Known(
                    Pattern.compile("(^|[/\\\\])(" + any + ")($|[/\\\\@:=]|\\.exe$|\\.cmd$)"),
                    shared,
                    perProject,
                    reason);
        }
    }

    private static final List<Known> KNOWN = List.of(
            Known.of(
                    true,
                    false,
                    "it keeps nothing between calls",
                    "mcp-server-fetch",
                    "mcp_server_fetch",
                    "mcp-server-time",
                    "mcp_server_time",
                    "@modelcontextprotocol/server-github",
                    "github-mcp-server",
                    "@modelcontextprotocol/server-gitlab",
                    "@modelcontextprotocol/server-brave-search",
                    "@modelcontextprotocol/server-google-maps",
                    "@modelcontextprotocol/server-postgres",
                    "@modelcontextprotocol/server-slack",
                    "@upstash/context7-mcp",
                    "tavily-mcp",
                    "exa-mcp-server"),
            Known.of(
                    true,
                    false,
                    "its state is in files, not in the process",
                    "@modelcontextprotocol/server-memory",
                    "mcp-server-memory",
                    "@modelcontextprotocol/server-filesystem",
                    "mcp-server-filesystem",
                    "mcp-server-git",
                    "mcp_server_git"),
            Known.of(
                    false,
                    false,
                    "it holds a browser for its client",
                    "@playwright/mcp",
                    "@modelcontextprotocol/server-puppeteer",
                    "chrome-devtools-mcp"),
            Known.of(
                    false,
                    false,
                    "it remembers its client's earlier calls",
                    "@modelcontextprotocol/server-sequential-thinking",
                    "mcp-server-sequential-thinking",
                    "@modelcontextprotocol/server-everything",
                    "mcp-server-everything"),
            Known.of(false, true, "it holds an open project for its client", "serena", "serena-mcp-server"));

    private static final Pattern DOT_PATH = Pattern.compile("(--?[\\w-]+=)?\\.\\.?([/\\\\].*)?");
    private static final Pattern SCRIPT =
            Pattern.compile("[\\w][\\w./\\\\ -]*\\.(js|mjs|cjs|ts|py|ps1|sh|rb|php|jar|dll|json|ya?ml|toml|db|sqlite)");
    private static final Pattern ABSOLUTE = Pattern.compile("([/~]|[A-Za-z]:|\\$\\{(userHome|HOME)}).*");
    private static final Pattern RELATIVE_PROGRAM = Pattern.compile("[\\w.][\\w. -]*[/\\\\].*");
    private static final Set<String> PROJECT_RUNNERS =
            Set.of("npm", "pnpm", "yarn", "bun", "uv", "poetry", "cargo", "dotnet");
    private static final Pattern NAMES_ITS_FOLDER =
            Pattern.compile("(--directory|--project|--prefix|--cwd|--manifest-path|--with|-C)(=.*)?");

    /** @param ofProject whether the editor has the entry in one project only */
    static Policy propose(JsonNode definition, boolean ofProject) {
        List<String> words =
                Entry.commandLine(definition).stream().map(JsonNode::asText).toList();
        Optional<Known> known = KNOWN.stream()
                .filter(row ->
                        words.stream().anyMatch(word -> row.name().matcher(word).find()))
                .findFirst();
        String folder = whyItNeedsTheFolder(definition);
        if (folder == null && ofProject && known.isEmpty() && !words.isEmpty() && !definition.has("cwd")) {
            folder = "it was set up for one project";
        }
        String state = known.map(Known::reason).orElse("it may hold a client's state");
        return new Policy(
                known.filter(Known::shared).isPresent(),
                folder != null || known.filter(Known::perProject).isPresent(),
                known.isPresent(),
                folder == null ? state : state + ", and " + folder);
    }

    static boolean namesTheFolder(JsonNode definition) {
        return Json.text(definition).replace("$${", "").contains(Variables.PROJECT);
    }

    static @Nullable String whyItNeedsTheFolder(JsonNode definition) {
        if (namesTheFolder(definition)) {
            return "it names the project's folder";
        }
        List<String> words =
                Entry.commandLine(definition).stream().map(JsonNode::asText).toList();
        if (words.isEmpty() || definition.has("cwd") || words.stream().anyMatch(NAMES_ITS_FOLDER.asMatchPredicate())) {
            return null;
        }
        if (words.size() > 1
                && PROJECT_RUNNERS.contains(words.getFirst())
                && words.get(1).equals("run")
                && !(words.size() > 2 && ABSOLUTE.matcher(words.get(2)).matches())) {
            return "it runs a script of the project";
        }
        boolean relative = RELATIVE_PROGRAM.matcher(words.getFirst()).matches()
                || words.stream().skip(1).anyMatch(DOT_PATH.asMatchPredicate().or(SCRIPT.asMatchPredicate()))
                || definition.path("env").valueStream().map(JsonNode::asText).anyMatch(DOT_PATH.asMatchPredicate());
        return relative ? "it uses a relative path" : null;
    }

    /**
     * Why a server that was seen running can be shared; null if it cannot be told.
     *
     * @param modern whether it speaks a revision that has no sessions
     */
    public static @Nullable String whySharable(boolean modern, List<JsonNode> tools) {
        if (modern) {
            return "it speaks the revision that has no sessions";
        }
        boolean readOnly = tools.stream()
                .allMatch(tool -> tool.at("/annotations/readOnlyHint").asBoolean());
        return readOnly && !tools.isEmpty() ? "all of its tools are read-only" : null;
    }

    void applyTo(ObjectNode definition) {
        if (shared) {
            definition.put("sharing", "shared");
        }
        if (perProject) {
            definition.put("scope", "project");
        }
    }

    @Override
    public String toString() {
        return (shared ? "shared" : "isolated") + (perProject ? ", per project" : "") + ": " + reason;
    }
}
