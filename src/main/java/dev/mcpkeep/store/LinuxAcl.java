package dev.mcpkeep.store;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The access list that {@code setfacl} sets, which the JDK cannot see. On a file that has one, the group bits of the mode
 * are its mask: copying the mode alone would grant them to the whole group.
 */
final class LinuxAcl {
    private static final String ATTRIBUTE = "system.posix_acl_access";
    private static final long LARGEST = 65_536;

    private LinuxAcl() {}

    /** Null if the file has none, or its file system knows none. */
    static byte @Nullable [] of(Path file) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment value = arena.allocate(LARGEST);
            long size = (long) call(
                    "getxattr",
                    FunctionDescriptor.of(JAVA_LONG, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG),
                    arena.allocateFrom(file.toString()),
                    arena.allocateFrom(ATTRIBUTE),
                    value,
                    LARGEST);
            return size <= 0 ? null : value.asSlice(0, size).toArray(JAVA_BYTE);
        }
    }

    /** Null takes away the list that a new file inherits from its folder. */
    static void set(Path file, byte @Nullable [] list) throws IOException {
        if (Arrays.equals(of(file), list)) {
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment path = arena.allocateFrom(file.toString());
            MemorySegment name = arena.allocateFrom(ATTRIBUTE);
            Object result = list == null
                    ? call("removexattr", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS), path, name)
                    : call(
                            "setxattr",
                            FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT),
                            path,
                            name,
                            arena.allocateFrom(JAVA_BYTE, list),
                            (long) list.length,
                            0);
            if (!result.equals(0)) {
                throw new IOException("its access list cannot be copied");
            }
        }
    }

    private static Object call(String function, FunctionDescriptor signature, Object... arguments) throws IOException {
        Linker linker = Linker.nativeLinker();
        try {
            return linker.downcallHandle(linker.defaultLookup().findOrThrow(function), signature)
                    .invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new IOException("the system's " + function + " cannot be called", e);
        }
    }
}
