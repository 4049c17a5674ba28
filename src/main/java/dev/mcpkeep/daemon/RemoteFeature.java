package dev.mcpkeep.daemon;

/** Connects to remote servers and holds their credentials. */
final class RemoteFeature implements Feature {
    RemoteFeature(Parts parts) {}
}
