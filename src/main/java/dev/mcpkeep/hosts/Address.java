package dev.mcpkeep.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mcpkeep.config.Home;
import dev.mcpkeep.hosts.Host.Trait;
import dev.mcpkeep.wire.Json;
import java.net.URLEncoder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How editors reach the daemon, and the entries that say so in each one's dialect. */
record Address(Home home, int port, String token, String launcher) {
    static final String TOKEN_HEADER = "X-Mcpkeep-Token";
    private static final String PROJECT_HEADER = "Mcpkeep-Project";

    /**
     * An entry that leads to a link, with the options that it has now.
     *
     * @param definition the server's entry in {@code servers.json}; missing for a merged link
     * @param current the entry now; missing for a new one
     * @param alreadyLinked whether {@code current} leads to a daemon, so that its headers are not the server's
     */
    ObjectNode entry(HostFile file, Link link, JsonNode definition, JsonNode current, boolean alreadyLinked) {
        Host host = file.host();
        boolean shim = host.has(Trait.STDIO_ONLY)
                || file.committed()
                || (Definitions.isPerProject(definition) && host.project == Host.Project.SHIM);
        ObjectNode transport = shim
                ? shim(host, link, definition)
                : http(host, link.servers().getFirst(), definition, alreadyLinked ? current : Json.object());
        ObjectNode entry = Entry.reachedLike(current, transport);
        if (current.isMissingNode() && host.has(Trait.LISTS_TOOLS)) {
            entry.putArray("tools").add("*");
        }
        return entry;
    }

    private ObjectNode http(Host host, String server, JsonNode definition, JsonNode linked) {
        ObjectNode entry = typed(host.httpType);
        boolean signsIn = Definitions.editorAuthenticates(definition);
        boolean perProject = Definitions.isPerProject(definition);
        // Without a session two windows of one editor look alike, and roots do not stay with a client.
        boolean needsSession = !Definitions.isShared(definition) || (perProject && host.project == Host.Project.ROOTS);
        entry.put(
                host.urlKey,
                "http://127.0.0.1:" + port + "/"
                        + URLEncoder.encode(server, UTF_8).replace("+", "%20") + (signsIn ? "" : "/mcp")
                        + (needsSession ? "?era=legacy" : ""));
        ObjectNode headers = entry.putObject(host.headersKey);
        headers.put(signsIn ? TOKEN_HEADER : "Authorization", signsIn ? token : "Bearer " + token);
        if (perProject && host.project == Host.Project.HEADER) {
            headers.put(PROJECT_HEADER, Variables.PROJECT);
        }
        Entry.headers(linked)
                .propertyStream()
                .filter(header -> isUsers(header.getKey(), header.getValue().asText(), signsIn))
                .forEach(header -> headers.set(header.getKey(), header.getValue()));
        if (signsIn) {
            Stream.of("oauth", "bearer_token_env_var", "env_http_headers")
                    .filter(key -> linked.hasNonNull(key) && !linked.path(key).isBoolean())
                    .forEach(key -> entry.set(key, linked.path(key)));
        } else if (host.has(Trait.OAUTH_SWITCH)) {
            entry.put("oauth", false);
        }
        return entry;
    }

    private boolean isUsers(String header, String value, boolean signsIn) {
        if (header.equalsIgnoreCase("Authorization")) {
            return signsIn && !value.contains(token);
        }
        return !header.equalsIgnoreCase(TOKEN_HEADER)
                && !(header.equals(PROJECT_HEADER) && value.equals(Variables.PROJECT));
    }

    private ObjectNode shim(Host host, Link link, JsonNode definition) {
        ObjectNode entry = typed(host.stdioType);
        ArrayNode args = host.has(Trait.COMMAND_ARRAY)
                ? entry.putArray("command").add(launcher)
                : entry.put("command", launcher).putArray("args");
        String servers = String.join(",", link.servers());
        boolean looksLikeOption = !link.merged() && servers.startsWith("-");
        args.add("connect");
        if (link.merged()) {
            args.add("--servers");
        }
        if (!looksLikeOption) {
            args.add(servers);
        }
        args.add("--port").add(String.valueOf(port));
        if (!home.isDefault()) {
            args.add("--config").add(home.config().toString());
        }
        if (host.has(Trait.STDIO_ONLY) && Definitions.isPerProject(definition) && !Policy.namesTheFolder(definition)) {
            // This editor has no projects and ran the server wherever it happened to be, so any folder will do.
            args.add("--project").add(home.user().toString());
        }
        if (looksLikeOption) {
            args.add("--").add(servers);
        }
        if (!home.folder().equals(home.user().resolve(".mcpkeep"))) {
            entry.putObject(host.envKey).put("MCPKEEP_HOME", home.folder().toString());
        }
        return entry;
    }

    private static ObjectNode typed(@Nullable String type) {
        return type == null ? Json.object() : Json.object().put("type", type);
    }

    @Override
    public String toString() {
        return "Address[" + port + "]";
    }
}
