package dev.mcpkeep.core.catalog;

/**
 * Everything that a catalog may depend on, as salted digests.
 *
 * @param family all but the project and the roots
 */
public record CatalogKey(String server, String family, String whole) {}
