package dev.mcpkeep.service;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpkeep.config.Disk;
import dev.mcpkeep.wire.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

/** A release manifest: {@code {"releases": [{"version": "1.2.0", "url": "..."}]}}. */
public final class Releases {
    private static final Duration WAIT = Duration.ofSeconds(30);
    private static final int MAX_BYTES = 4 << 20;
    private static final Pattern STABLE = Pattern.compile("[0-9]+\\.[0-9]+\\.[0-9]+");

    /** @param url where to get it; empty if the manifest does not say */
    public record Release(String version, String url) {}

    private Releases() {}

    /** The newest release in the major version of {@code current}. Pre-releases are passed over. */
    public static Release newestBeside(String current, String manifest) {
        JsonNode releases;
        try {
            releases = Json.parse(read(manifest)).path("releases");
        } catch (UncheckedIOException notJson) {
            throw new ServiceException("the release manifest is not JSON; check its address");
        }
        String major = current.substring(0, current.indexOf('.') + 1);
        return releases.valueStream()
                .map(release -> new Release(
                        release.path("version").asText(), release.path("url").asText()))
                .filter(release -> STABLE.matcher(release.version()).matches()
                        && release.version().startsWith(major))
                .max(Comparator.comparing(Release::version, Releases::compare))
                .orElseThrow(() -> new ServiceException(
                        "the release manifest lists no " + major + "x version under \"releases\""));
    }

    /** By their numbers; a pre-release comes before its release. */
    public static int compare(String one, String other) {
        int order = Arrays.compare(numbers(one), numbers(other));
        return order != 0 ? order : Boolean.compare(other.contains("-"), one.contains("-"));
    }

    private static BigInteger[] numbers(String version) {
        return Pattern.compile("[0-9]+")
                .matcher(version)
                .results()
                .limit(3)
                .map(match -> new BigInteger(match.group()))
                .toArray(BigInteger[]::new);
    }

    /** Errors leave the address out, as it may hold a credential. */
    private static byte[] read(String manifest) {
        try {
            byte[] bytes = manifest.matches("(?i)https?://.*")
                    ? download(URI.create(manifest))
                    : Disk.read(
                            manifest.startsWith("file:") ? Path.of(URI.create(manifest)) : Path.of(manifest),
                            MAX_BYTES);
            if (bytes == null) {
                throw new ServiceException("the release manifest " + manifest + " does not exist");
            }
            return bytes;
        } catch (IOException e) {
            throw new ServiceException("read the release manifest", e);
        } catch (IllegalArgumentException e) {
            throw new ServiceException("the release manifest's address is neither a URL nor a path");
        }
    }

    private static byte[] download(URI uri) throws IOException {
        HttpClient client = HttpClient.newBuilder()
                .followRedirects(HttpClient.Redirect.NORMAL)
                .build();
        try {
            HttpResponse<byte[]> response = client.sendAsync(
                            HttpRequest.newBuilder(uri).build(),
                            HttpResponse.BodyHandlers.limiting(HttpResponse.BodyHandlers.ofByteArray(), MAX_BYTES))
                    .get(WAIT.toSeconds(), TimeUnit.SECONDS);
            if (response.statusCode() != 200) {
                throw new IOException(uri.getHost() + " answered " + response.statusCode());
            }
            return response.body();
        } catch (ExecutionException e) {
            throw new IOException("no answer from " + uri.getHost() + " (" + e.getCause() + ")", e);
        } catch (TimeoutException e) {
            throw new IOException("no answer from " + uri.getHost() + " within " + WAIT.toSeconds() + " s", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        } finally {
            client.shutdownNow();
        }
    }
}
