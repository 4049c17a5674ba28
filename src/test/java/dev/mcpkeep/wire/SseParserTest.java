package dev.mcpkeep.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SseParserTest {
    /** What a parser heard, as text. */
    static final class Heard implements SseParser.Listener {
        final List<String> events = new ArrayList<>();
        final SseParser parser;

        Heard(int limit) {
            parser = new SseParser(limit, this);
        }

        Heard feed(String text) {
            byte[] bytes = text.getBytes(UTF_8);
            parser.feed(bytes, 0, bytes.length);
            return this;
        }

        Heard feedInPieces(byte[] bytes, Random random) {
            for (int at = 0; at < bytes.length; ) {
                int end = Math.min(bytes.length, at + random.nextInt(9));
                parser.feed(bytes, at, end);
                at = end;
            }
            return this;
        }

        @Override
        public void onEvent(String type, byte[] data) {
            events.add(type + "|" + parser.lastEventId() + "|" + new String(data, UTF_8));
        }

        @Override
        public void onTooLarge() {
            events.add("too large");
        }
    }

    @Test
    void readsFieldsAsBrowsersDo() {
        Heard heard = new Heard(100)
                .feed("\uFEFFdata:a\n\n: comment\n\nevent: endpoint\ndata:  b\ndata\ndata: c:d\nother: x\n\n")
                .feed("id: 7\nretry: 250\nretry: soon\ndata:\n\nid: bad\0\ndata: e\n\nid: 8\ndata: cut");
        assertThat(heard.events)
                .containsExactly("message|null|a", "endpoint|null| b\n\nc:d", "message|7|", "message|7|e");
        assertThat(heard.parser.retryMs()).isEqualTo(250);
        assertThat(heard.parser.lastEventId()).isEqualTo("7");
    }

    @Test
    void anEventWithNoDataStillMovesTheId() {
        Heard heard = new Heard(100).feed("id: 3\n\n");
        assertThat(heard.events).isEmpty();
        assertThat(heard.parser.lastEventId()).isEqualTo("3");
    }

    @Test
    void dropsOnlyWhatPassesALimit() {
        Heard heard = new Heard(4).feed("data: 1234\n\ndata: 12\ndata: 34");
        assertThat(heard.parser.bufferedBytes()).isZero();
        heard.feed("\n\nid: " + "x".repeat(SseParser.MAX_FIELD_BYTES) + "\ndata: ok\n\n");
        assertThat(heard.events).containsExactly("message|null|1234", "too large", "message|null|ok");
    }

    @Test
    void whatIsWrittenIsReadWhateverTheChunksAndLineEnds() {
        List<String> pieces = List.of("a", " ", ":", "é", "€", "😀", "data:", "\uFEFF", "{}");
        for (int seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            String end = List.of("\n", "\r", "\r\n").get(random.nextInt(3));
            StringBuilder stream = new StringBuilder();
            List<String> expected = new ArrayList<>();
            for (int id = 0; id < 6; id++) {
                List<String> lines = Stream.generate(() -> pick(pieces, random.nextInt(6), random))
                        .limit(random.nextInt(1, 4))
                        .toList();
                lines.forEach(line -> stream.append("data: " + line + end + (random.nextBoolean() ? ":x" + end : "")));
                stream.append("id:" + id + end + end);
                expected.add("message|" + id + "|" + String.join("\n", lines));
            }
            assertThat(new Heard(1000).feedInPieces(stream.toString().getBytes(UTF_8), random).events)
                    .as("seed %d", seed)
                    .isEqualTo(expected);
        }
    }

    @Test
    void chunksNeverChangeTheReadingOfNoise() {
        List<String> pieces = List.of("data", "id", "event", "retry", ":", " ", "\n", "\n", "\r", "1", "é", "\uFEFF");
        for (int seed = 0; seed < 2000; seed++) {
            SseParserFuzz.fuzzerTestOneInput(pick(pieces, 120, new Random(seed)).getBytes(UTF_8));
        }
    }

    private static String pick(List<String> pieces, int count, Random random) {
        return random.ints(count, 0, pieces.size()).mapToObj(pieces::get).collect(Collectors.joining());
    }
}
