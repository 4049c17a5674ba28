package dev.mcpkeep.core.pool;

import dev.mcpkeep.core.upstream.Identity;
import dev.mcpkeep.core.upstream.Question;
import dev.mcpkeep.core.upstream.Tenant;
import dev.mcpkeep.wire.Codes;
import dev.mcpkeep.wire.LogLevel;
import dev.mcpkeep.wire.Message;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Stands in for clients at a candidate, so that their subscriptions and log level are in place before they move. */
record Understudy(Identity identity, @Nullable LogLevel logLevel, Set<String> subscriptions) implements Tenant {
    static Understudy of(Identity identity, Collection<Lease> leases) {
        LogLevel level = null;
        Set<String> uris = new LinkedHashSet<>();
        for (Lease lease : leases) {
            level = LogLevel.wider(level, lease.logLevel());
            uris.addAll(lease.subscriptions());
        }
        return new Understudy(identity, level, uris);
    }

    @Override
    public void tell(Message notification) {
        // Clients see nothing of a candidate.
    }

    @Override
    public void ask(Question question) {
        question.refuse(Codes.METHOD_NOT_FOUND, "No client is connected yet.");
    }
}
