package dev.mcpkeep.config;

import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One good reading of {@code servers.json}.
 *
 * @param servers in the file's order
 * @param text the file, decoded, with nothing expanded
 * @param revision see {@link #revisionOf}
 * @param envFiles the other files that were read, or looked for
 * @param secretVariables inherited variables that some server uses as a secret
 */
public record Config(
        List<ServerDef> servers,
        List<String> warnings,
        String text,
        String revision,
        Set<Path> envFiles,
        Set<String> secretVariables) {

    /** The SHA-256 of a file's bytes, in hex. */
    public static String revisionOf(byte[] content) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    public @Nullable ServerDef server(String name) {
        return servers.stream()
                .filter(server -> server.name().equals(name))
                .findFirst()
                .orElse(null);
    }

    @Override
    public String toString() {
        return "Config" + servers;
    }
}
