package dev.mcpkeep.wire;

import java.util.Arrays;
import java.util.Random;

/** A Jazzer target: line framing against a plain split. {@link LineSplitterTest} has the seeded runs. */
public final class LineSplitterFuzz {
    private LineSplitterFuzz() {}

    public static void fuzzerTestOneInput(byte[] stream) {
        Random choices = new Random(Arrays.hashCode(stream));
        LineSplitterTest.check(stream, 1 + choices.nextInt(1 << choices.nextInt(12)), choices);
    }
}
