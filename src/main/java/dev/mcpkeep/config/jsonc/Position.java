package dev.mcpkeep.config.jsonc;

/** A place in a text. Lines and columns count from 1. */
public record Position(int line, int column) {
    static Position of(CharSequence text, int offset) {
        int line = 1;
        int lineStart = 0;
        for (int at = 0; at < offset; at++) {
            char here = text.charAt(at);
            if (here == '\n' || (here == '\r' && (at + 1 == text.length() || text.charAt(at + 1) != '\n'))) {
                line++;
                lineStart = at + 1;
            }
        }
        return new Position(line, Character.codePointCount(text, lineStart, offset) + 1);
    }

    @Override
    public String toString() {
        return "line " + line + ", column " + column;
    }
}
