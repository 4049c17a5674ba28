package dev.mcpkeep.remote;

import dev.mcpkeep.core.port.Failure;
import dev.mcpkeep.remote.net.Head;
import dev.mcpkeep.remote.net.Page;

/** How an {@link Attempt} ended. */
sealed interface Ending {
    /** A 2xx answer came whole. */
    record Complete(Head head) implements Ending {}

    /** Any other answer, but for those that concern the credential or the rate of requests. */
    record Rejected(Page page) implements Ending {}

    record Failed(Failure failure) implements Ending {}
}
