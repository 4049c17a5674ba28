package dev.mcpkeep.daemon;

/** Keeps pinned server versions up to date. */
final class UpdateFeature implements Feature {
    UpdateFeature(Parts parts) {}
}
