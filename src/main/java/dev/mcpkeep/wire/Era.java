package dev.mcpkeep.wire;

/** The two families of revisions: with a handshake and sessions, or with neither. */
public enum Era {
    LEGACY,
    MODERN;

    public Era other() {
        return this == LEGACY ? MODERN : LEGACY;
    }
}
