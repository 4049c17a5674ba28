package dev.mcpkeep.remote.net;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;

/** An open connection, which serves one {@link Transfer} at a time and lies in the {@link Pool} between them. */
final class Connection extends ChannelInboundHandlerAdapter {
    private static final int MAX_HEAD_BYTES = 64 * 1024;

    final Pool.Key key;
    final Zone zone;

    private final Web web;
    private final Channel channel;
    /** A proxy that is sent the request itself, not a tunnel. */
    private final @Nullable Url proxy;

    private @Nullable Transfer user;
    private boolean written;
    private boolean interim;
    private boolean reusable;
    private @Nullable String keepAlive;

    Connection(Web web, Pool.Key key, Channel channel, Zone zone, @Nullable Url proxy) {
        this.web = web;
        this.key = key;
        this.channel = channel;
        this.zone = zone;
        this.proxy = proxy;
    }

    /** Adds a layer above those that are there. */
    void insert(ChannelHandler layer) {
        channel.pipeline().addBefore(channel.pipeline().context(this).name(), null, layer);
    }

    void speakHttp() {
        HttpDecoderConfig limits =
                new HttpDecoderConfig().setMaxHeaderSize(MAX_HEAD_BYTES).setMaxChunkSize(64 * 1024);
        insert(new HttpClientCodec(limits, false, false));
    }

    static void authorize(HttpHeaders headers, @Nullable Url proxy) {
        String credential = proxy == null ? null : proxy.basicCredential();
        if (credential != null) {
            headers.set("Proxy-Authorization", credential);
        }
    }

    void send(Transfer transfer, String method, Url url, HttpHeaders headers, byte[] body) {
        user = transfer;
        written = false;
        reusable = false;
        var request = new DefaultFullHttpRequest(
                HttpVersion.HTTP_1_1,
                HttpMethod.valueOf(method),
                (proxy == null ? "" : url.origin()) + url.target(),
                Unpooled.wrappedBuffer(body));
        authorize(request.headers().set("Host", url.origin().authority()).setAll(headers), proxy);
        channel.writeAndFlush(request).addListener(write -> {
            written = write.isSuccess();
            if (!written && user == transfer) {
                transfer.onUnwritten();
                channel.close();
            }
        });
    }

    /** Lets another transfer hear the rest of the answer. */
    Connection handTo(Transfer other) {
        user = other;
        return this;
    }

    void setReading(boolean reading) {
        channel.config().setAutoRead(reading);
    }

    /** The transfer hears nothing more. */
    void close() {
        user = null;
        channel.close();
    }

    boolean isOpen() {
        return channel.isActive();
    }

    /** False after a change of network, when a write would wait for minutes on an address that is gone. */
    boolean stillHasItsAddress() {
        try {
            return channel.localAddress() instanceof InetSocketAddress local
                    && (local.getAddress().isLoopbackAddress()
                            || NetworkInterface.getByInetAddress(local.getAddress()) != null);
        } catch (SocketException e) {
            return false;
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        try {
            if (user == null || !(message instanceof HttpObject part)) {
                channel.close();
            } else if (part.decoderResult().isFailure()) {
                // The decoder's own words quote what it read.
                broke(channel.isActive() ? "the answer is not valid HTTP" : "the connection closed");
            } else {
                read(user, part);
            }
        } finally {
            ReferenceCountUtil.release(message);
        }
    }

    private void read(Transfer transfer, HttpObject part) {
        if (part instanceof HttpResponse head) {
            interim = head.status().code() < 200;
            reusable = HttpUtil.isKeepAlive(head);
            keepAlive = head.headers().get("Keep-Alive");
            if (!interim) {
                transfer.onHead(head.status().code(), head.headers(), zone);
            }
        }
        if (part instanceof HttpContent content && content.content().isReadable() && user == transfer) {
            transfer.onData(ByteBufUtil.getBytes(content.content()));
        }
        if (part instanceof LastHttpContent && !interim && user == transfer) {
            user = null;
            setReading(true);
            if (reusable && written && channel.isActive()) {
                web.pool().put(this, keepAlive);
            } else {
                channel.close();
            }
            transfer.onEnd();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        web.pool().closed(this);
        broke("the connection closed");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        // Only the system's own words are safe to show: a codec may quote what it read.
        broke(
                cause instanceof SocketException
                        ? WebFailure.words(cause)
                        : cause.getClass().getSimpleName());
    }

    private void broke(String cause) {
        Transfer transfer = user;
        close();
        if (transfer != null) {
            transfer.onBroken(cause);
        }
    }
}
