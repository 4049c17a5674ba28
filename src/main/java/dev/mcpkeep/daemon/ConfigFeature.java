package dev.mcpkeep.daemon;

/** Loads and watches {@code servers.json}, and serves the routes that change it. */
final class ConfigFeature implements Feature {
    ConfigFeature(Parts parts) {}
}
