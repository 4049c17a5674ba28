package dev.mcpkeep.service;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpkeep.wire.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One daemon, running or not: its config, its state folder and its address. */
public record Instance(Path config, Path state, String host, int port) {
    public static final int DEFAULT_PORT = 8791;

    /** Longer than a restart may keep a connection waiting. */
    private static final Duration PROBE_WAIT = Duration.ofSeconds(45);

    private static final String LOOPBACK = "127.0.0.1";
    private static final int LONGEST_STATUS = 1024 * 1024;

    /** With no port given: the one that this config's daemon last listened on, else 8791. */
    public static Instance find(@Nullable Path config, @Nullable Integer port) {
        String named = System.getenv("MCPKEEP_HOME");
        Path home = named != null ? Path.of(named) : Path.of(System.getenv().getOrDefault("HOME", "."), ".mcpkeep");
        Path file = (config == null ? home.resolve("servers.json") : config).toAbsolutePath();
        Path state = home.toAbsolutePath().equals(file.getParent()) ? home : file.resolveSibling(".mcpkeep");
        if (port != null) {
            return new Instance(file, state, LOOPBACK, port);
        }
        JsonNode last = readJson(state.resolve("daemon.json"));
        String host = last.path("host").asText(LOOPBACK);
        boolean everywhere = host.equals("0.0.0.0") || host.equals("::");
        return new Instance(
                file, state, everywhere ? LOOPBACK : host, last.path("port").asInt(DEFAULT_PORT));
    }

    static JsonNode readJson(Path file) {
        try {
            return Json.parse(Files.readAllBytes(file));
        } catch (IOException | UncheckedIOException absentOrDamaged) {
            return Json.object();
        }
    }

    public String url() {
        return "http://" + Connection.authority(host, port);
    }

    public Optional<String> token() {
        return secret("token");
    }

    public Optional<String> nonce() {
        return secret("admin.nonce");
    }

    private Optional<String> secret(String name) {
        try {
            return Optional.of(Files.readString(state.resolve(name)).strip());
        } catch (IOException absent) {
            return Optional.empty();
        }
    }

    public Connection connect() throws IOException {
        return Connection.open(host, port);
    }

    public Presence probe() {
        return probe(PROBE_WAIT);
    }

    /** Sends no secret, as the listener may be anyone. */
    public Presence probe(Duration wait) {
        try (Connection connection = connect()) {
            connection.write("GET", "/status", Map.of(), new byte[0]);
            JsonNode status = Json.parse(connection.read(wait).body().readNBytes(LONGEST_STATUS));
            return switch (status.path("service").asText()) {
                case "mcpkeep" -> new Presence.Up(status);
                case "mcp-pacemaker" -> new Presence.Foreign("mcp-pacemaker");
                default -> new Presence.Foreign("another program");
            };
        } catch (ConnectException refused) {
            return new Presence.Down();
        } catch (SocketTimeoutException slow) {
            return new Presence.Silent();
        } catch (IOException | UncheckedIOException notOurs) {
            return new Presence.Foreign("another program");
        }
    }
}
