package dev.mcpkeep.daemon;

/** Status, metrics, logs and the dashboard. */
final class InsightFeature implements Feature {
    InsightFeature(Parts parts) {}
}
