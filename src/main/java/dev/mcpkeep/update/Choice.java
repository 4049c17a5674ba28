package dev.mcpkeep.update;

import dev.mcpkeep.update.Source.Release;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a check finds. Making it touches nothing.
 *
 * @param release the one to move to; null if there is none
 * @param note why the newest release is not that one; null if it is, or is in use
 */
record Choice(@Nullable Release release, @Nullable String note) {
    /**
     * @param floor only later versions count; null for any
     * @param barred versions that failed, and are not to be tried now
     */
    record Rules(
            Range range,
            @Nullable Version floor,
            Set<String> barred,
            Instant publishedBy,
            Map<String, Long> firstSeenMs) {
        boolean isOldEnough(Release release) {
            Long seenMs = firstSeenMs.get(release.version().text());
            Instant published =
                    release.published() != null || seenMs == null ? release.published() : Instant.ofEpochMilli(seenMs);
            return published != null && !published.isAfter(publishedBy);
        }

        @Nullable
        String objection(Release release) {
            Version version = release.version();
            if (!range.admits(version)) {
                return version + " is outside the range; set \"range\" to allow it";
            }
            if (barred.contains(version.text())) {
                return version + " failed before";
            }
            return isOldEnough(release) ? null : version + " is younger than \"minAgeHours\"";
        }
    }

    static Choice among(List<Release> releases, Rules rules) {
        List<Release> newestFirst = releases.stream()
                .filter(release -> rules.floor() == null || release.version().isAfter(rules.floor()))
                .sorted(Comparator.comparing(Release::version)
                        .thenComparing(release -> release.published() != null)
                        .reversed())
                .toList();
        Release best = newestFirst.stream()
                .filter(release -> rules.objection(release) == null)
                .findFirst()
                .orElse(null);
        return new Choice(best, newestFirst.isEmpty() ? null : rules.objection(newestFirst.getFirst()));
    }
}
