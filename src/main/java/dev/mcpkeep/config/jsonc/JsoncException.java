package dev.mcpkeep.config.jsonc;

/** A text that cannot be read or edited. The message gives the place and the fix, and quotes nothing of the text. */
public final class JsoncException extends Exception {
    private static final long serialVersionUID = 1;

    JsoncException(Position position, String problem) {
        super(position + ": " + problem);
    }
}
