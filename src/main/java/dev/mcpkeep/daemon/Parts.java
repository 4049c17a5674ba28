package dev.mcpkeep.daemon;

import dev.mcpkeep.config.Home;
import dev.mcpkeep.config.Secrets;
import dev.mcpkeep.config.Settings;
import dev.mcpkeep.core.client.Gateway;
import dev.mcpkeep.core.port.Clock;
import dev.mcpkeep.http.Routes;
import dev.mcpkeep.http.api.Snapshot;
import dev.mcpkeep.observe.Log;
import dev.mcpkeep.process.Processes;
import dev.mcpkeep.store.DiskStore;
import dev.mcpkeep.wire.ByteBudget;
import io.netty.channel.EventLoop;
import java.util.Map;
import java.util.concurrent.Executor;

/**
 * What a {@link Feature} is handed.
 *
 * @param environment the variables that the user started us with
 * @param loop the one event loop; it is a NIO loop, so other channels can be registered with it
 * @param workers for work that blocks
 * @param budget for large messages on their way to and from servers
 */
record Parts(
        Options options,
        Home home,
        Map<String, String> environment,
        Settings settings,
        EventLoop loop,
        Clock clock,
        Executor workers,
        Secrets secrets,
        Log log,
        DiskStore store,
        Processes processes,
        ByteBudget budget,
        Routes routes,
        Snapshot snapshot,
        Servers servers,
        Hooks hooks,
        Running daemon) {

    /** From {@link Feature#start} on. */
    Gateway gateway() {
        return daemon.gateway();
    }

    @Override
    public String toString() {
        return "Parts";
    }
}
