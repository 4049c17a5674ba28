package dev.mcpkeep.update;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import org.jspecify.annotations.Nullable;

/** Dates of publication. */
final class Dates {
    private Dates() {}

    static @Nullable Instant parse(JsonNode text) {
        try {
            return Instant.parse(text.asText());
        } catch (DateTimeParseException none) {
            return null;
        }
    }
}
