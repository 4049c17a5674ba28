package dev.mcpkeep.core.port;

/** Opens connections to servers. */
public interface Links {
    /** Never throws and never calls the listener before it returns: a failure arrives as {@code onLost}. */
    Link open(Launch launch, Link.Listener listener);
}
