package dev.mcpkeep.core.pool;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What clients must have in common to share an upstream.
 *
 * @param project null unless the server's scope is the project
 * @param roots null while the server has never asked for any, or they are not known
 * @param credential the editor's, for a server to which editors authenticate
 */
record Partition(
        @Nullable String project,
        @Nullable Roots roots,
        @Nullable String credential) {
    static final Partition COMMON = new Partition(null, null, null);

    Partition with(@Nullable Roots other) {
        return new Partition(project, other, credential);
    }

    boolean launchesLike(Partition other) {
        return Objects.equals(project, other.project) && Objects.equals(credential, other.credential);
    }

    @Override
    public String toString() {
        return "Partition[" + project + "]";
    }
}
