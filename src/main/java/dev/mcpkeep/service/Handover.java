package dev.mcpkeep.service;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Passes the listening socket to a successor in the same process, as descriptor 0 across {@code execv}. The socket never
 * closes, so connections wait in its queue, and the pid stays, so a service manager notices nothing.
 */
public final class Handover {
    private static final String MARK = "MCPKEEP_HANDOVER";
    private static final int F_SETFD = 2;
    private static final int FD_CLOEXEC = 1;
    private static final int BACKLOG = 4096;
    private static final int ADDRESS_BYTES = 128;

    /** AF_INET, and AF_INET6 on Linux and on macOS. */
    private static final Set<Integer> INTERNET = Set.of(2, 10, 30);

    private Handover() {}

    /** The socket that a predecessor left, if there was one. */
    public static Optional<ServerSocketChannel> inherited() throws IOException {
        return System.getenv(MARK) != null && System.inheritedChannel() instanceof ServerSocketChannel socket
                ? Optional.of(socket)
                : Optional.empty();
    }

    /** The descriptor that listens on this port. Java does not tell it, so each open one is asked. */
    static int descriptorOf(int port) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocate(ADDRESS_BYTES, 8);
            for (int descriptor : openDescriptors()) {
                MemorySegment length = arena.allocateFrom(ValueLayout.JAVA_INT, ADDRESS_BYTES);
                // Accepted connections have the same port, but cannot listen.
                if (call("getsockname", descriptor, address, length) == 0
                        && INTERNET.contains((int) address.get(ValueLayout.JAVA_BYTE, Os.current() == Os.MAC ? 1 : 0))
                        && address.get(ValueLayout.JAVA_CHAR.withOrder(ByteOrder.BIG_ENDIAN), 2) == port
                        && call("listen", descriptor, BACKLOG) == 0) {
                    return descriptor;
                }
            }
        }
        throw new ServiceException(
                "cannot find the socket of port " + port + " to hand over; use: mcpkeep stop, then start");
    }

    /** Never returns, unless by throwing. */
    static void exec(int socket, List<String> commandLine) {
        try (Arena arena = Arena.ofConfined()) {
            call("setenv", arena.allocateFrom(MARK), arena.allocateFrom("1"), 1);
            call("setenv", arena.allocateFrom("MCPKEEP_SAVED_" + MARK), arena.allocateFrom(""), 1);
            call("dup2", socket, 0);
            // The JVM leaves most of its descriptors open across exec, and a daemon may restart thousands of times.
            for (int descriptor : openDescriptors()) {
                if (descriptor > 2) {
                    call("fcntl", descriptor, F_SETFD, FD_CLOEXEC);
                }
            }
            MemorySegment words = arena.allocate(ValueLayout.ADDRESS, commandLine.size() + 1L);
            for (int i = 0; i < commandLine.size(); i++) {
                words.setAtIndex(ValueLayout.ADDRESS, i, arena.allocateFrom(commandLine.get(i)));
            }
            call("execv", arena.allocateFrom(commandLine.getFirst()), words);
        }
        throw new ServiceException("cannot run " + commandLine.getFirst() + " to restart; run: mcpkeep start");
    }

    private static List<Integer> openDescriptors() {
        String[] names = new File(Os.current() == Os.LINUX ? "/proc/self/fd" : "/dev/fd").list();
        return Stream.of(requireNonNullElse(names, new String[0]))
                .map(Integer::valueOf)
                .toList();
    }

    /** Calls a C function of ints and pointers that returns an int. */
    private static int call(String name, Object... arguments) {
        ValueLayout[] layouts = Stream.of(arguments)
                .map(argument -> argument instanceof Integer ? ValueLayout.JAVA_INT : ValueLayout.ADDRESS)
                .toArray(ValueLayout[]::new);
        Linker.Option[] options =
                name.equals("fcntl") ? new Linker.Option[] {Linker.Option.firstVariadicArg(2)} : new Linker.Option[0];
        Linker linker = Linker.nativeLinker();
        try {
            return (int) linker.downcallHandle(
                            linker.defaultLookup().findOrThrow(name),
                            FunctionDescriptor.of(ValueLayout.JAVA_INT, layouts),
                            options)
                    .invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + name, e);
        }
    }
}
