package dev.mcpkeep.observe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogReaderTest {
    @TempDir
    Path folder;

    private final List<String> read = new ArrayList<>();
    private Path file;
    private LogReader reader;

    @BeforeEach
    void open() {
        file = folder.resolve("bridge.log");
        reader = new LogReader(
                file, record -> read.add(record.json().path("text").asText()));
    }

    @AfterEach
    void close() throws IOException {
        reader.close();
    }

    private void append(String text) throws IOException {
        Files.writeString(file, text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    private void log(String text) throws IOException {
        append(Log.PREFIX + "2026-01-31T09:00:00.000Z [s] " + text + "\n");
    }

    private void roll() throws IOException {
        Files.move(file, folder.resolve("bridge.log.1"), StandardCopyOption.REPLACE_EXISTING);
    }

    private List<String> settled() throws IOException {
        reader.poll();
        reader.poll();
        return read;
    }

    @Test
    void readsTheOlderFileFirstAndKeepsRecordsWhole() throws IOException {
        log("one\n  and more");
        roll();
        log("two");
        assertThat(settled()).containsExactly("one\nand more", "two");
    }

    @Test
    void waitsForAFileAndForTheRestOfALine() throws IOException {
        assertThat(settled()).isEmpty();
        log("one");
        append("  and h");
        assertThat(settled()).isEmpty();
        append("alf\n");
        assertThat(settled()).containsExactly("one\nand half");
    }

    @Test
    void losesAndRepeatsNothingAcrossOneRollOrTwo() throws IOException {
        log("1");
        settled();
        log("2");
        roll();
        assertThat(settled()).containsExactly("1", "2");
        log("3");
        settled();
        log("4");
        roll();
        log("5");
        roll();
        log("6");
        assertThat(settled()).containsExactly("1", "2", "3", "4", "5", "6");
    }

    @Test
    void followsAFileThatIsEmptiedOrDeleted() throws IOException {
        log("old");
        roll();
        log("a long one");
        settled();
        Files.writeString(file, "");
        log("b");
        settled();
        Files.delete(file);
        log("c");
        assertThat(settled()).containsExactly("old", "a long one", "b", "c");
    }

    @Test
    void aServerIsKnownByItsPlaceAndItsWholeName() {
        LogRecord record = new LogRecord(Log.PREFIX + "2026-01-31T09:00:00.000Z [my files] [other] said");
        assertThat(record.isOf("my files")).isTrue();
        assertThat(record.isOf("my")).isFalse();
        assertThat(record.isOf("other")).isFalse();
    }
}
