package dev.mcpkeep.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;

/** A proxy on loopback. Whatever host it is asked for, it leads to one mock, so no test can reach anything else. */
public final class MockProxy implements AutoCloseable {
    private final ServerSocket listener =
            assertDoesNotThrow(() -> new ServerSocket(0, 50, InetAddress.getLoopbackAddress()));
    private final List<String> heads = new CopyOnWriteArrayList<>();
    private final int target;
    private volatile boolean refuses;

    public MockProxy(MockRemote target) {
        this.target = target.port();
        quietly(() -> {
            while (true) {
                Socket client = listener.accept();
                quietly(() -> serve(client));
            }
        });
    }

    public String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    /** The head of each connection's first request. */
    public List<String> heads() {
        return List.copyOf(heads);
    }

    public void refuse() {
        refuses = true;
    }

    private Object serve(Socket client) throws IOException {
        try (client;
                Socket server = new Socket(InetAddress.getLoopbackAddress(), target)) {
            StringBuilder head = new StringBuilder();
            for (int next;
                    head.indexOf("\r\n\r\n") < 0
                            && (next = client.getInputStream().read()) >= 0; ) {
                head.append((char) next);
            }
            heads.add(head.toString());
            if (refuses) {
                client.getOutputStream().write("HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n".getBytes(UTF_8));
                return null;
            }
            if (head.indexOf("CONNECT") == 0) {
                client.getOutputStream().write("HTTP/1.1 200 Connected\r\n\r\n".getBytes(UTF_8));
            } else {
                server.getOutputStream().write(head.toString().getBytes(UTF_8));
            }
            quietly(() -> {
                try (client) {
                    return server.getInputStream().transferTo(client.getOutputStream());
                }
            });
            return client.getInputStream().transferTo(server.getOutputStream());
        }
    }

    /** Each of these ends when a socket closes. */
    private static void quietly(Callable<?> work) {
        Thread.startVirtualThread(new java.util.concurrent.FutureTask<>(work));
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
