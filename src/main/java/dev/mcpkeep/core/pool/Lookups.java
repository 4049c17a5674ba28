package dev.mcpkeep.core.pool;

import dev.mcpkeep.config.Target;
import dev.mcpkeep.core.catalog.Catalog;
import dev.mcpkeep.core.catalog.CatalogKey;
import dev.mcpkeep.core.catalog.Catalogs;
import dev.mcpkeep.core.upstream.Conversation;
import dev.mcpkeep.core.upstream.Identity;
import dev.mcpkeep.core.upstream.Listing;
import dev.mcpkeep.core.upstream.Purpose;
import dev.mcpkeep.wire.Digest;
import dev.mcpkeep.wire.Era;
import dev.mcpkeep.wire.Json;
import dev.mcpkeep.wire.ListKind;
import dev.mcpkeep.wire.Message;
import dev.mcpkeep.wire.Revision;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Answers handshakes and lists from the catalog, and keeps the catalog true. */
final class Lookups {
    private final Server server;
    private final Catalogs catalogs;

    Lookups(Server server) {
        this.server = server;
        this.catalogs = server.commons.catalogs();
    }

    boolean answer(Ticket ticket, Partition partition) {
        if (ticket.purpose() == Purpose.HANDSHAKE && partition.roots() == null) {
            return answerFromAnyProject(ticket, partition);
        }
        return isLookup(ticket) && answer(ticket, catalogs.find(keyFor(ticket.lease, partition)), true);
    }

    boolean answerFromAnyProject(Ticket ticket, Partition partition) {
        if (!isLookup(ticket)) {
            return false;
        }
        CatalogKey key = keyFor(ticket.lease, partition);
        boolean anyWillDo = server.memory.asksRoots()
                || (partition.project() == null && server.definition().sharing().perProject());
        Catalog exact = catalogs.find(key);
        return answer(
                ticket,
                exact != null || !anyWillDo ? exact : catalogs.findLike(key),
                exact != null || ticket.purpose() == Purpose.LIST);
    }

    private static boolean isLookup(Ticket ticket) {
        return ticket.purpose() == Purpose.HANDSHAKE || ticket.purpose() == Purpose.LIST;
    }

    private static boolean answer(Ticket ticket, @Nullable Catalog catalog, boolean listsAreItsOwn) {
        if (catalog == null) {
            return false;
        }
        ListKind kind = ListKind.of(ticket.request().method());
        Message reply = kind == null ? catalog.profile().asReply() : catalog.replyTo(kind);
        if (reply != null) {
            if (listsAreItsOwn) {
                ticket.lease.seen.update(catalog.lists(), true);
            }
            ticket.reply(reply, catalog.profile());
        }
        return reply != null;
    }

    /** Stores what an upstream said before any call, and tells the clients that rely on the stored copy. */
    void keep(Instance instance, Conversation conversation) {
        // Only the server can say whether an editor's own credential still holds, so nothing is stored for one.
        if (server.definition().target() instanceof Target.Merged || instance.partition.credential() != null) {
            return;
        }
        Partition partition = instance.partition;
        if (instance.owner != null) {
            partition =
                    partition.with(server.router.partition(instance.owner, null).roots());
        }
        CatalogKey key = key(
                instance.generation,
                conversation.profile().era(),
                instance.greeting().identity(),
                partition);
        Catalog catalog = Catalog.of(conversation.profile(), conversation.pristineLists());
        if (catalogs.keep(key, catalog)) {
            for (Lease lease : List.copyOf(server.leases)) {
                if (lease.home == null
                        && keyFor(lease, server.router.partition(lease, null)).equals(key)) {
                    lease.seen.update(catalog.lists(), true);
                }
            }
        }
    }

    /** After a change of generation, for clients that have no process to tell them. */
    void refresh(Lease lease, @Nullable Map<ListKind, Listing> likely) {
        Catalog catalog = catalogs.find(keyFor(lease, server.router.partition(lease, null)));
        Map<ListKind, Listing> lists = catalog != null ? catalog.lists() : likely;
        if (lists == null) {
            lease.seen.doubt();
        } else {
            lease.seen.update(lists, true);
        }
    }

    private CatalogKey keyFor(Lease lease, Partition partition) {
        Generation live = server.rollouts.live();
        return key(
                live,
                live.eras.choose(lease.identity().era()),
                server.instances.identityFor(server.isShared() ? null : lease),
                partition);
    }

    private CatalogKey key(Generation generation, Era era, Identity greeted, Partition partition) {
        String seenByServer = era == Era.MODERN
                ? Revision.MODERN.date()
                : greeted.revision().date() + Json.text(Json.sorted(greeted.capabilities()));
        String family =
                catalogs.fingerprint(server.name(), generation.fingerprint, seenByServer, partition.credential());
        Roots roots = partition.roots();
        return new CatalogKey(
                server.name(), family, Digest.of(family, partition.project(), roots == null ? null : roots.identity()));
    }
}
