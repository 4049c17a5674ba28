package dev.mcpkeep.core.client;

import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.mcpkeep.config.ServerDef;
import dev.mcpkeep.config.Tuning;
import dev.mcpkeep.core.pool.ServerStatus;
import dev.mcpkeep.core.port.Ports;
import dev.mcpkeep.core.port.RolloutEvent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The whole core: every server and every client. Event loop only. */
public final class Gateway {
    /** What a new configuration changed, by name, and how many running servers it began to replace. */
    public record Changes(List<String> added, List<String> removed, List<String> changed, int restarted) {}

    /** Reads what the store holds. Nothing starts before {@link #apply}. */
    public Gateway(Ports ports, Tuning tuning) {}

    /** Makes these the servers. Only those that differ are touched. */
    public Changes apply(List<ServerDef> servers, RolloutEvent.Cause cause) {
        throw new UnsupportedOperationException();
    }

    /** A configured server, also a disabled one, whose requests then fail with the reason. */
    public @Nullable Endpoint endpoint(String name) {
        throw new UnsupportedOperationException();
    }

    /** These servers as one; all of them if the list is empty. */
    public Endpoint merged(List<String> names) {
        throw new UnsupportedOperationException();
    }

    public List<String> names() {
        throw new UnsupportedOperationException();
    }

    public List<ServerStatus> status() {
        throw new UnsupportedOperationException();
    }

    /** The tools that a server was last seen to have, with no process started; null if it never listed any. */
    public @Nullable ArrayNode knownTools(String name) {
        throw new UnsupportedOperationException();
    }

    /** Replaces a server's processes, or retries its failed definition. Returns how many there were. */
    public int recycle(String name, RolloutEvent.Cause cause) {
        throw new UnsupportedOperationException();
    }

    /** Goes back to the previous generation. Returns why that cannot be done, or null. */
    public @Nullable String rollback(String name) {
        throw new UnsupportedOperationException();
    }

    /** After a sign-in or sign-out: drops the server's catalog and connections. */
    public void credentialChanged(String name) {
        throw new UnsupportedOperationException();
    }

    /** Counts the outcome of a health probe: what went wrong, or null. */
    public void probed(String name, @Nullable String problem) {
        throw new UnsupportedOperationException();
    }

    /** Runs a task once no call is in flight, or the grace time is over. Serving goes on. */
    public void whenQuiet(long graceMs, Runnable task) {
        throw new UnsupportedOperationException();
    }

    /** Fails the calls that are left, ends streams and stops every server. Sessions stay on disk. */
    public void stop(Runnable whenGone) {
        throw new UnsupportedOperationException();
    }
}
