package dev.mcpkeep.daemon;

/** Stops the daemon on request, or hands its socket to a successor. */
final class RestartFeature implements Feature {
    RestartFeature(Parts parts) {}
}
