/** How the real daemon lends real processes to clients: policies, catalogs, projects, limits and the merged endpoint. */
package dev.mcpkeep.sharing;
