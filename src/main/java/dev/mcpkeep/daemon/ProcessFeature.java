package dev.mcpkeep.daemon;

import dev.mcpkeep.config.Target;
import dev.mcpkeep.process.ProcessLinks;
import java.util.concurrent.CompletableFuture;

/** Runs stdio servers as child processes, and sees that none outlives the daemon or an earlier one. */
final class ProcessFeature implements Feature {
    private final Parts parts;

    ProcessFeature(Parts parts) {
        this.parts = parts;
        parts.hooks().link(Target.Command.class, new ProcessLinks(parts.loop(), parts.processes(), parts.budget()));
        parts.processes().onDiskRefused(parts.store()::onRefused);
        parts.processes().endLeftovers();
    }

    @Override
    public void stop(Runnable whenDone) {
        CompletableFuture.runAsync(parts.processes()::close, parts.workers()).whenComplete((_, _) -> whenDone.run());
    }
}
