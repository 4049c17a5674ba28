package dev.mcpkeep.config;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a server may be called. Any text will do that a URL can carry, encoded, as one segment. */
public final class ServerNames {
    private static final int LONGEST = 200;
    private static final List<String> RESERVED =
            List.of("api", "admin", "ui", "status", "mcp", "metrics", ".well-known");

    private ServerNames() {}

    /** Why this cannot be a name, with the remedy; null if it can. */
    public static @Nullable String problem(String name) {
        if (RESERVED.contains(name)) {
            return "the name \"" + name + "\" is reserved for the daemon's own route /" + name + "; rename the server";
        }
        if (name.isBlank() || name.equals(".") || name.equals("..")) {
            return "a name that is blank or only dots cannot be part of a URL; rename the server";
        }
        if (name.length() > LONGEST) {
            return "a name may have " + LONGEST + " characters at most; shorten it";
        }
        if (name.codePoints().anyMatch(c -> Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE)) {
            return "a name cannot hold control characters; rename the server";
        }
        return null;
    }

    /** For a command or route that was given a name that the config lacks. */
    public static String unknown(String name, Collection<String> known) {
        String near = Spelling.nearest(name, known);
        return "there is no server named \"" + name + "\"; "
                + (near != null
                        ? "did you mean \"" + near + "\"?"
                        : known.isEmpty() ? "none is configured" : "the servers are: " + String.join(", ", known));
    }
}
