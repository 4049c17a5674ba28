package dev.mcpkeep.config;

import java.util.List;

/**
 * When and how a server's processes are replaced.
 *
 * @param recycleMs {@link Limits#NONE} for never
 * @param watch absolute paths
 */
public record Replacement(boolean stopFirst, long probationMs, long recycleMs, List<String> watch) {}
