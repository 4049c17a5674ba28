package dev.mcpkeep.remote.net;

import static java.util.Objects.requireNonNull;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** The making of one connection: look up, connect, tunnel, shake hands. One deadline covers it all. */
final class Dial {
    /** How long one address may take while others remain, so that a dead IPv6 route does not use up the deadline. */
    private static final int ADDRESS_TIMEOUT_MS = 3000;

    final CompletableFuture<Connection> result = new CompletableFuture<>();

    private final Web web;
    private final Pool.Key key;
    private final Origin origin;
    private final Zone reach;
    private final @Nullable Url proxy;
    private final Origin firstHop;
    private @Nullable SSLContext tls;
    private @Nullable Channel channel;
    private Zone zone;

    Dial(Web web, Pool.Key key, Zone reach, @Nullable Url proxy) {
        this.web = web;
        this.key = key;
        this.origin = key.origin();
        this.reach = reach;
        this.proxy = proxy;
        this.firstHop = proxy == null ? origin : proxy.origin();
        this.zone = Zone.ofHost(origin.host());
    }

    void start() {
        long limitMs = web.connectTimeoutMs();
        Future<?> deadline = web.after(limitMs, () -> fail("no connection within " + limitMs / 1000 + " s"));
        result.whenComplete((_, failure) -> {
            deadline.cancel(false);
            if (failure != null && channel != null) {
                channel.close();
            }
        });
        web.blocking(() -> {
                    tls = origin.secure() || firstHop.secure() ? web.trust().context(key.caFile()) : null;
                    return web.addresses(firstHop, proxy == null ? reach : Zone.ANY);
                })
                .whenComplete((addresses, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(failure);
                    } else {
                        connect(addresses);
                    }
                });
    }

    private void connect(List<InetAddress> addresses) {
        if (result.isDone()) {
            return;
        }
        List<InetAddress> others = addresses.subList(1, addresses.size());
        ChannelFuture attempt = new Bootstrap()
                .group(web.loop())
                .channelFactory(NioSocketChannel::new)
                .disableResolver()
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, others.isEmpty() ? 0 : ADDRESS_TIMEOUT_MS)
                .option(ChannelOption.SO_KEEPALIVE, true)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(new InetSocketAddress(addresses.getFirst(), firstHop.port()));
        channel = attempt.channel();
        attempt.addListener(_ -> {
            if (attempt.isSuccess()) {
                zone = proxy == null ? Zone.of(addresses.getFirst()) : zone;
                connected(attempt.channel());
            } else if (!others.isEmpty()) {
                connect(others);
            } else if (attempt.cause() instanceof ConnectException && proxy == null) {
                fail(WebFailure.Kind.REFUSED, WebFailure.words(attempt.cause()) + "; is the server running?");
            } else {
                fail(WebFailure.words(attempt.cause()));
            }
        });
    }

    private void connected(Channel open) {
        // A stream whose peer vanished during a sleep or a change of network fails within a minute.
        open.config().setOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE), 30);
        open.config().setOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL), 10);
        open.config().setOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPCOUNT), 3);
        Connection connection = new Connection(web, key, open, zone, origin.secure() ? null : proxy);
        open.pipeline().addLast(connection);
        Runnable done = () -> {
            connection.speakHttp();
            result.complete(connection);
        };
        boolean tunnels = proxy != null && origin.secure();
        secure(connection, firstHop, tunnels ? () -> tunnel(connection, () -> secure(connection, origin, done)) : done);
    }

    private void secure(Connection connection, Origin peer, Runnable next) {
        if (!peer.secure()) {
            next.run();
            return;
        }
        SSLEngine engine = requireNonNull(tls).createSSLEngine(peer.host(), peer.port());
        engine.setUseClientMode(true);
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        engine.setSSLParameters(parameters);
        SslHandler handler = new SslHandler(engine, web.workers());
        handler.setHandshakeTimeoutMillis(0);
        handler.handshakeFuture().addListener(handshake -> {
            if (handshake.isSuccess()) {
                next.run();
            } else {
                fail(tlsProblem(handshake.cause()));
            }
        });
        connection.insert(handler);
    }

    private static String tlsProblem(Throwable failure) {
        if (failure instanceof NotSslRecordException) {
            return "it does not speak TLS; should the URL start with http://?";
        }
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof CertificateException) {
                return "its certificate is not accepted (" + WebFailure.words(cause)
                        + "); for a private authority, set \"caFile\"";
            }
        }
        return "the TLS handshake failed (" + WebFailure.words(failure) + ")";
    }

    private void tunnel(Connection connection, Runnable next) {
        HttpClientCodec codec = new HttpClientCodec();
        connection.insert(codec);
        connection.insert(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object message) {
                if (message instanceof HttpResponse head && head.status().code() / 100 != 2) {
                    fail("the proxy answered HTTP " + head.status().code() + "; check HTTPS_PROXY and NO_PROXY");
                } else if (message instanceof LastHttpContent && !result.isDone()) {
                    context.pipeline().remove(this).remove(codec);
                    next.run();
                }
                ReferenceCountUtil.release(message);
            }

            @Override
            public void channelInactive(ChannelHandlerContext context) {
                fail("the proxy closed the connection");
            }
        });
        var request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.CONNECT, origin.hostAndPort());
        request.headers().set("Host", origin.hostAndPort());
        Connection.authorize(request.headers(), proxy);
        requireNonNull(channel).writeAndFlush(request);
    }

    private void fail(String cause) {
        fail(WebFailure.Kind.UNSENT, cause);
    }

    private void fail(WebFailure.Kind kind, String cause) {
        String way = proxy == null ? "" : " through the proxy " + proxy;
        result.completeExceptionally(new WebFailure(kind, "cannot reach " + origin + way + ": " + cause));
    }
}
