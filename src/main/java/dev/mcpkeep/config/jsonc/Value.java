package dev.mcpkeep.config.jsonc;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A value and where it is in the text.
 *
 * @param members an object's members or an array's elements, in order, with repeated keys
 */
record Value(JsonNode tree, int start, int end, List<Member> members) {
    /**
     * A member, or an element whose key is its index.
     *
     * @param comma the offset of the comma that follows, or -1
     */
    record Member(String key, int start, Value value, int comma) {
        int end() {
            return comma < 0 ? value.end() : comma + 1;
        }
    }

    /** Of members with one key the last counts, as in every editor. */
    @Nullable
    Member member(String key) {
        for (Member member : members.reversed()) {
            if (member.key().equals(key)) {
                return member;
            }
        }
        return null;
    }
}
