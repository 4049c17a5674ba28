package dev.mcpkeep.wire;

import java.util.Arrays;
import java.util.Objects;
import java.util.Random;

/** A Jazzer target. {@link SseParserTest} runs it on seeded noise. */
public final class SseParserFuzz {
    private static final int LIMIT = 16;

    private SseParserFuzz() {}

    /** However the bytes are cut, they give the same events, and no more than the limit is held. */
    public static void fuzzerTestOneInput(byte[] stream) {
        SseParserTest.Heard whole = new SseParserTest.Heard(LIMIT);
        whole.parser.feed(stream, 0, stream.length);
        SseParserTest.Heard split = new SseParserTest.Heard(LIMIT).feedInPieces(stream, new Random(stream.length));
        if (!split.events.equals(whole.events)
                || split.parser.retryMs() != whole.parser.retryMs()
                || !Objects.equals(split.parser.lastEventId(), whole.parser.lastEventId())
                || split.parser.bufferedBytes() > LIMIT) {
            throw new AssertionError(whole.events + " became " + split.events + " for " + Arrays.toString(stream));
        }
    }
}
