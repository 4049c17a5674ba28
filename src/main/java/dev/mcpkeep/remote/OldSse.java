package dev.mcpkeep.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.mcpkeep.core.port.Clock;
import dev.mcpkeep.core.port.Failure;
import dev.mcpkeep.remote.net.Head;
import dev.mcpkeep.remote.net.Page;
import dev.mcpkeep.remote.net.Url;
import dev.mcpkeep.remote.net.Web;
import org.jspecify.annotations.Nullable;

/** The stream of the HTTP+SSE transport of 2024-11-05. It names where to POST, carries every reply, and is the session. */
final class OldSse implements Attempt.Listener {
    private final RemoteLink link;
    private final Call handshake;
    private final String whyNotStreamable;
    private final Attempt attempt;
    private final Clock.Timer deadline;
    private @Nullable Url page;
    private @Nullable Url endpoint;

    OldSse(RemoteLink link, Call handshake, String whyNotStreamable) {
        this.link = link;
        this.handshake = handshake;
        this.whyNotStreamable = whyNotStreamable;
        attempt = Attempt.start(link.site, Outgoing.stream(Cursor.START), this);
        deadline = link.site.after(Web.TIMEOUT_MS, () -> giveUp(new Failure.Refused(whyNotStreamable)));
    }

    /** Null until the server has named it. */
    @Nullable
    Url endpoint() {
        return endpoint;
    }

    void stop() {
        deadline.cancel();
        attempt.cancel();
    }

    @Override
    public void onAccepted(Head head) {
        page = head.url();
        if (!head.isEventStream()) {
            giveUp(new Failure.Refused(whyNotStreamable));
        }
    }

    @Override
    public void onEvent(String type, byte[] data) {
        if (type.equals("message")) {
            link.receive(data, null);
        } else if (type.equals("endpoint") && endpoint == null) {
            Url named = requireNonNull(page).resolve(new String(data, UTF_8).strip());
            if (named == null || !named.origin().equals(page.origin())) {
                giveUp(new Failure.Refused(page + " wants messages sent to another origin, which is not allowed"));
                return;
            }
            deadline.cancel();
            endpoint = named;
            handshake.post();
        }
    }

    /** The stream does not say whose reply it was. */
    @Override
    public void onTooLarge() {
        link.lostOneReply(link.tooLarge());
    }

    @Override
    public void onEnding(Ending ending) {
        if (endpoint != null) {
            link.lose(page + " ended the event stream");
        } else {
            giveUp(
                    switch (ending) {
                        case Ending.Failed(Failure failure) -> failure;
                        case Ending.Rejected(Page answer)
                        when answer.head().status() >= 500 ->
                            new Failure.Refused(new Rejection(link.site, answer).reason());
                        case Ending.Rejected _, Ending.Complete _ -> new Failure.Refused(whyNotStreamable);
                    });
        }
    }

    private void giveUp(Failure failure) {
        stop();
        link.ifPending(handshake, call -> call.fail(failure));
    }
}
