package dev.mcpkeep.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.testing.Daemon;
import dev.mcpkeep.testing.Jsons;
import dev.mcpkeep.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One run of the official conformance suite's server scenarios for a revision. */
final class SuiteRun {
    private static final String PACKAGE = "@modelcontextprotocol/conformance/";
    private static final Pattern RESULT_FOLDER = Pattern.compile("server-(.+)-\\d{4}-\\d\\d-\\d\\dT.*");

    private final List<String> scored;
    private final Map<String, List<String>> complaints = new TreeMap<>();
    private final int exitCode;

    SuiteRun(Daemon daemon, String server, String revision) throws IOException {
        scored = Files.readAllLines(Servers.installed(PACKAGE + "requirements/" + revision + ".yaml")).stream()
                .dropWhile(line -> !line.equals("server:"))
                .skip(1)
                .takeWhile(line -> line.startsWith("  - "))
                .map(line -> line.substring("  - ".length()))
                .toList();
        Path results = daemon.sandbox().folder(server + "-results");
        exitCode = daemon.sandbox()
                .exec(
                        "node",
                        Servers.installed(PACKAGE + "dist/index.js"),
                        "server",
                        "--url",
                        daemon.uri("/" + server + "/mcp"),
                        "--requirements",
                        revision,
                        "-o",
                        results)
                .exitCode();
        try (Stream<Path> folders = Files.list(results)) {
            for (Path folder : folders.toList()) {
                read(folder);
            }
        }
        assertThat(complaints).as("the scenarios that ran").containsKeys(scored.toArray(String[]::new));
    }

    private void read(Path folder) throws IOException {
        String scenario = RESULT_FOLDER.matcher(folder.getFileName().toString()).replaceFirst("$1");
        complaints.put(
                scenario,
                Jsons.parse(Files.readString(folder.resolve("checks.json")))
                        .valueStream()
                        .filter(check -> Set.of("FAILURE", "WARNING")
                                .contains(check.path("status").asText()))
                        .map(check -> check.path("id").asText() + ": "
                                + check.path("errorMessage").asText())
                        .toList());
    }

    int exitCode() {
        return exitCode;
    }

    List<String> scored() {
        return scored;
    }

    /** What the suite objects to, by scenario. A warning counts as a failure. */
    Map<String, List<String>> failures(Collection<String> scenarios) {
        Map<String, List<String>> failures = new TreeMap<>();
        scenarios.forEach(
                scenario -> failures.put(scenario, complaints.getOrDefault(scenario, List.of("did not run"))));
        failures.values().removeIf(List::isEmpty);
        return failures;
    }
}
