package dev.mcpkeep.remote.net;

import static java.util.Objects.requireNonNull;

import dev.mcpkeep.wire.Version;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.concurrent.Future;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One request on its way, through any redirects. Event loop only. */
public final class Transfer {
    private static final int MAX_REDIRECTS = 5;
    private static final long DRAIN_MS = 1000;
    private static final String AGENT = "mcpkeep/" + Version.CURRENT;
    private static final Set<String> OUR_HEADERS = Set.of("content-length", "transfer-encoding", "connection");

    private final Web web;
    private final WebRequest request;
    private @Nullable Receiver receiver;
    private Url url;
    private Zone reach;
    private int redirects;
    private boolean sent;
    private boolean reused;
    private boolean avoidsPool;
    private boolean answered;
    private @Nullable Dial dial;
    private @Nullable Connection connection;
    private @Nullable Future<?> timer;

    Transfer(Web web, WebRequest request, @Nullable Receiver receiver) {
        this.web = web;
        this.request = request;
        this.receiver = receiver;
        this.url = request.url();
        this.reach = request.reach();
    }

    /** Before it starts. A new connection cannot be one that the server is just closing. */
    void avoidPool() {
        avoidsPool = true;
    }

    /** Whether the server may have the request. */
    public boolean mayHaveArrived() {
        return sent;
    }

    /** Fails the transfer if it has not ended by then. */
    public void limit(long ms) {
        cancelTimer();
        timer = web.after(ms, () -> {
            web.pool().clear(key());
            String reason = url + " did not answer within " + (ms + 999) / 1000 + " s";
            fail(new WebFailure(sent ? WebFailure.Kind.UNANSWERED : WebFailure.Kind.UNSENT, reason));
        });
    }

    public void setReading(boolean reading) {
        if (connection != null) {
            connection.setReading(reading);
        }
    }

    /** Closes the connection. The receiver hears nothing more. */
    public void cancel() {
        receiver = null;
        cancelTimer();
        if (dial != null) {
            dial.result.cancel(false);
        }
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    /** The receiver hears nothing more, and an answer that ends soon leaves its connection to the pool. */
    public void abandon() {
        if (connection == null) {
            cancel();
        } else if (receiver != null) {
            receiver = null;
            connection.setReading(true);
            cancelTimer();
            timer = web.after(DRAIN_MS, this::cancel);
        }
    }

    private Pool.Key key() {
        return new Pool.Key(url.origin(), request.caFile());
    }

    void start() {
        if (receiver == null) {
            return;
        }
        Connection pooled = avoidsPool ? null : web.pool().take(key(), reach);
        reused = pooled != null;
        if (pooled != null) {
            send(pooled);
            return;
        }
        try {
            dial = new Dial(web, key(), reach, web.proxyFor(url.origin(), reach));
        } catch (WebFailure e) {
            fail(e);
            return;
        }
        dial.result.whenComplete((made, failure) -> {
            dial = null;
            if (made != null) {
                send(made);
            } else {
                fail(
                        failure instanceof WebFailure known
                                ? known
                                : WebFailure.unsent("cannot reach " + url + ": " + WebFailure.words(failure)));
            }
        });
        dial.start();
    }

    private void send(Connection open) {
        connection = open;
        HttpHeaders headers = new DefaultHttpHeaders().set("User-Agent", AGENT);
        if (request.method().equals("POST")) {
            headers.set("Content-Length", request.body().length);
        }
        boolean atHome = url.origin().equals(request.url().origin());
        if (add(request.headers(), headers) && (!atHome || add(request.confidential(), headers))) {
            sent = true;
            open.send(this, request.method(), url, headers, request.body());
        }
    }

    private boolean add(Map<String, String> more, HttpHeaders headers) {
        for (Map.Entry<String, String> header : more.entrySet()) {
            try {
                if (!OUR_HEADERS.contains(header.getKey().toLowerCase(Locale.ROOT))) {
                    headers.set(header.getKey(), header.getValue());
                }
            } catch (IllegalArgumentException invalid) {
                fail(WebFailure.unsent(
                        "the header " + header.getKey() + " holds a character that HTTP does not allow"));
                return false;
            }
        }
        return true;
    }

    void onHead(int status, HttpHeaders headers, Zone zone) {
        answered = true;
        String location = headers.get("Location");
        // After a POST, 302 and 303 can mean "done; look there", so sending it again could run it twice.
        boolean moved = status == 301
                || status == 307
                || status == 308
                || (request.method().equals("GET") && (status == 302 || status == 303));
        if (moved && location != null) {
            redirect(location, zone);
        } else if (receiver != null) {
            receiver.onHead(new Head(status, headers, url, zone));
        }
    }

    private void redirect(String location, Zone zone) {
        // Some servers redirect every request, so the connection is worth keeping.
        Transfer rest = new Transfer(web, request, null);
        rest.connection = requireNonNull(connection).handTo(rest);
        rest.timer = web.after(DRAIN_MS, rest::cancel);
        connection = null;
        sent = false;
        answered = false;
        Url next = url.resolve(location);
        if (next == null) {
            fail(WebFailure.unsent(url + " redirects to something that is no HTTP URL"));
        } else if (++redirects > MAX_REDIRECTS) {
            fail(WebFailure.unsent(url + " redirects more than " + MAX_REDIRECTS + " times; check the URL"));
        } else if (!mayLeaveFor(next)) {
            fail(WebFailure.unsent(url + " redirects to " + next + ", where this request may not follow"));
        } else {
            reach = next.origin().equals(url.origin()) ? reach : zone;
            url = next;
            web.loop().execute(this::start);
        }
    }

    private boolean mayLeaveFor(Url next) {
        boolean downgrades = url.isPrivateOnTheWay() && !next.isPrivateOnTheWay();
        return next.origin().equals(url.origin())
                || (!downgrades && request.redirects() == WebRequest.Redirects.ANY_ORIGIN);
    }

    void onData(byte[] data) {
        if (receiver != null) {
            receiver.onData(data);
        }
    }

    void onEnd() {
        connection = null;
        Receiver last = receiver;
        cancel();
        if (last != null) {
            last.onEnd();
        }
    }

    /** Part of a request is no request. */
    void onUnwritten() {
        sent = answered;
    }

    void onBroken(String cause) {
        connection = null;
        web.pool().clear(key());
        boolean repeatable = !sent || (!answered && request.method().equals("GET"));
        if (repeatable && reused && receiver != null) {
            sent = false;
            start();
        } else {
            fail(new WebFailure(sent ? WebFailure.Kind.BROKEN : WebFailure.Kind.UNSENT, "lost " + url + ": " + cause));
        }
    }

    private void fail(WebFailure failure) {
        Receiver last = receiver;
        cancel();
        if (last != null) {
            last.onFailure(failure);
        }
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel(false);
            timer = null;
        }
    }
}
