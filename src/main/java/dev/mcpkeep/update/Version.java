package dev.mcpkeep.update;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A version as npm or Python writes it. Versions that compare as equal may be spelled differently. */
record Version(String text, List<Long> numbers, String suffix) implements Comparable<Version> {
    private static final Pattern FORM = Pattern.compile(
            "v?([0-9]{1,18}(?:\\.[0-9]{1,18}){0,7})((?:[-.A-Za-z][-.0-9A-Za-z]{0,63})?)(\\+[-.0-9A-Za-z]{1,64})?");
    private static final Pattern POST_RELEASE = Pattern.compile("\\.post[0-9]+");
    private static final Pattern PART = Pattern.compile("[0-9]{1,18}|[A-Za-z]+");

    static @Nullable Version parse(String text) {
        Matcher form = FORM.matcher(text);
        if (!form.matches()) {
            return null;
        }
        List<Long> numbers =
                Stream.of(form.group(1).split("\\.")).map(Long::valueOf).toList();
        return new Version(text, numbers, form.group(2));
    }

    static Version of(List<Long> numbers) {
        return new Version(numbers.stream().map(String::valueOf).collect(Collectors.joining(".")), numbers, "");
    }

    long number(int place) {
        return place < numbers.size() ? numbers.get(place) : 0;
    }

    boolean isPrerelease() {
        return !suffix.isEmpty() && !POST_RELEASE.matcher(suffix).matches();
    }

    boolean isAfter(Version other) {
        return compareTo(other) > 0;
    }

    @Override
    public int compareTo(Version other) {
        for (int place = 0; place < Math.max(numbers.size(), other.numbers.size()); place++) {
            if (number(place) != other.number(place)) {
                return Long.compare(number(place), other.number(place));
            }
        }
        if (phase() != other.phase()) {
            return Integer.compare(phase(), other.phase());
        }
        return Arrays.compare(parts(), other.parts());
    }

    private int phase() {
        return suffix.startsWith(".dev") ? -2 : isPrerelease() ? -1 : suffix.isEmpty() ? 0 : 1;
    }

    /** Numbers are padded, so that they sort as text, and before words. */
    private String[] parts() {
        return PART.matcher(suffix)
                .results()
                .map(part -> part.group())
                .map(part -> Character.isDigit(part.charAt(0)) ? "0".repeat(18 - part.length()) + part : part)
                .toArray(String[]::new);
    }

    @Override
    public String toString() {
        return text;
    }
}
