package dev.mcpkeep.config.jsonc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/** How a text file is stored. Decoding is strict, so that encoding gives the same bytes again. */
public record Encoding(Charset charset, boolean marked) {
    private static final String MARK = "\uFEFF";

    /** UTF-16 is known by its mark, or by the zero byte in a first character that is ASCII. */
    public static Encoding of(byte[] bytes) {
        for (Charset charset : List.of(UTF_8, StandardCharsets.UTF_16LE, StandardCharsets.UTF_16BE)) {
            byte[] mark = MARK.getBytes(charset);
            if (Arrays.equals(mark, 0, mark.length, bytes, 0, Math.min(mark.length, bytes.length))) {
                return new Encoding(charset, true);
            }
        }
        if (bytes.length >= 2 && (bytes[0] == 0) != (bytes[1] == 0)) {
            return new Encoding(bytes[0] == 0 ? StandardCharsets.UTF_16BE : StandardCharsets.UTF_16LE, false);
        }
        return new Encoding(UTF_8, false);
    }

    public String decode(byte[] bytes) throws JsoncException {
        int skipped = marked ? MARK.getBytes(charset).length : 0;
        CharsetDecoder decoder = charset.newDecoder();
        CharBuffer text = CharBuffer.allocate(bytes.length);
        boolean failed = decoder.decode(ByteBuffer.wrap(bytes, skipped, bytes.length - skipped), text, true)
                .isError();
        text.flip();
        if (failed) {
            throw new JsoncException(
                    Position.of(text, text.length()), "this is not valid " + charset + "; save the file as UTF-8");
        }
        return text.toString();
    }

    public byte[] encode(String text) {
        return (marked ? MARK + text : text).getBytes(charset);
    }
}
