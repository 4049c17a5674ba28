package dev.mcpkeep.service;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mcpkeep.wire.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads the daemon's server-sent events, as bytes. */
public final class EventReader {
    private final InputStream in;
    private final byte[] buffer = new byte[8192];
    private int at;
    private int end;
    private @Nullable String lastId;

    public EventReader(InputStream in) {
        this.in = in;
    }

    /** The data of the next event that has any, or null at the end of the stream. */
    public byte @Nullable [] next() throws IOException {
        byte[] data = null;
        String id = lastId;
        for (byte[] line = line(); line != null; line = line()) {
            if (line.length == 0) {
                lastId = id;
                if (data != null && data.length > 0) {
                    return data;
                }
                data = null;
            } else if (isField(line, "data:")) {
                byte[] value = value(line, "data:");
                data = data == null ? value : Json.concat(data, new byte[] {'\n'}, value);
            } else if (isField(line, "id:")) {
                id = new String(value(line, "id:"), UTF_8);
            }
        }
        return null;
    }

    /** The id of the last whole event. */
    public @Nullable String lastId() {
        return lastId;
    }

    private static boolean isField(byte[] line, String name) {
        return line.length >= name.length() && name.equals(new String(line, 0, name.length(), US_ASCII));
    }

    private static byte[] value(byte[] line, String name) {
        int from = name.length();
        return Arrays.copyOfRange(line, from < line.length && line[from] == ' ' ? from + 1 : from, line.length);
    }

    private byte @Nullable [] line() throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        while (true) {
            int from = at;
            while (at < end && buffer[at] != '\n') {
                at++;
            }
            line.write(buffer, from, at - from);
            if (at < end) {
                at++;
                byte[] bytes = line.toByteArray();
                boolean crlf = bytes.length > 0 && bytes[bytes.length - 1] == '\r';
                return crlf ? Arrays.copyOf(bytes, bytes.length - 1) : bytes;
            }
            at = 0;
            end = in.read(buffer);
            if (end < 0) {
                return null;
            }
        }
    }
}
