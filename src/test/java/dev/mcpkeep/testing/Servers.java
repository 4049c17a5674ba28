package dev.mcpkeep.testing;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Entries for {@code servers.json}. Add keys with {@code put}. */
public final class Servers {
    public static final Path NODE_DIR = Path.of("src/test/node").toAbsolutePath();

    private Servers() {}

    /** The scriptable mock; {@code mock.mjs} lists its options and {@code mock/tools.mjs} its tools. */
    public static ObjectNode mock(Object... options) {
        return node(NODE_DIR.resolve("mock.mjs"), options);
    }

    /** An official reference server: everything, filesystem or memory. */
    public static ObjectNode reference(String name, Object... args) {
        return node(installed("@modelcontextprotocol/server-" + name + "/dist/index.js"), args);
    }

    public static ObjectNode node(Path script, Object... args) {
        List<String> all = Stream.concat(Stream.of(script), Stream.of(args))
                .map(String::valueOf)
                .toList();
        return Jsons.object("command", "node", "args", all);
    }

    /** A file of a pinned npm package. */
    public static Path installed(String path) {
        Path file = NODE_DIR.resolve("node_modules").resolve(path);
        if (!Files.exists(file)) {
            throw new IllegalStateException(file + " is missing: run `npm ci` in src/test/node, or ./check");
        }
        return file;
    }
}
