package dev.mcpkeep.daemon;

import dev.mcpkeep.config.ServerDef;
import dev.mcpkeep.http.Routes;
import dev.mcpkeep.http.api.Assets;
import dev.mcpkeep.http.api.RunFigures;
import dev.mcpkeep.http.api.Snapshot;
import dev.mcpkeep.http.api.StatusRoutes;
import dev.mcpkeep.http.api.ToolRoutes;
import dev.mcpkeep.http.api.TrafficRoutes;
import dev.mcpkeep.observe.Activity;

/** Status, metrics, logs and the dashboard. */
final class InsightFeature implements Feature {
    InsightFeature(Parts parts) {
        Routes routes = parts.routes();
        Snapshot snapshot = parts.snapshot();
        Activity activity = new Activity(parts.clock(), parts.secrets());
        activity.onRollout(snapshot::changed);
        parts.hooks().observe(activity);
        parts.servers().onApplied(servers -> {
            activity.retain(servers.stream().map(ServerDef::name).toList());
            snapshot.changed();
        });

        snapshot.serversFrom(() -> parts.gateway().status());
        new RunFigures(activity, parts.clock(), parts.secrets(), parts.daemon()::port).addTo(snapshot);

        StatusRoutes status = new StatusRoutes(snapshot, Runnable::run, parts.clock());
        status.addTo(routes, activity, parts.workers());
        new TrafficRoutes(activity, parts.clock(), snapshot, parts::gateway).addTo(routes);
        new ToolRoutes(parts::gateway).addTo(routes);
        new Assets(parts.workers()).addTo(routes);
    }
}
