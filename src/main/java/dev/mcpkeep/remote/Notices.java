package dev.mcpkeep.remote;

import static java.util.Objects.requireNonNull;

import dev.mcpkeep.remote.net.Head;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** A link's HTTP requests whose answers hold no message: notifications, replies to the server, the end of a session. */
final class Notices {
    private static final int MAX_AT_ONCE = 256;

    private final Site site;
    private final Map<Object, Attempt> open = new HashMap<>();

    Notices(Site site) {
        this.site = site;
    }

    /** {@code whenEnded} runs once, as soon as the status is known, unless {@link #stop} comes first. */
    void send(Outgoing outgoing, long timeoutMs, Consumer<Ending> whenEnded) {
        if (open.size() >= MAX_AT_ONCE) {
            site.log("a message was dropped: the server has not yet taken " + MAX_AT_ONCE + " earlier ones");
            return;
        }
        Object key = new Object();
        Notice notice = new Notice(ending -> {
            requireNonNull(open.remove(key)).abandon();
            whenEnded.accept(ending);
        });
        open.put(key, Attempt.start(site, outgoing, notice).within(timeoutMs));
    }

    void stop() {
        open.values().forEach(Attempt::cancel);
        open.clear();
    }

    private record Notice(Consumer<Ending> whenEnded) implements Attempt.Listener {
        @Override
        public void onAccepted(Head head) {
            whenEnded.accept(new Ending.Complete(head));
        }

        @Override
        public void onEvent(String type, byte[] data) {}

        @Override
        public void onTooLarge() {}

        @Override
        public void onEnding(Ending ending) {
            whenEnded.accept(ending);
        }
    }
}
