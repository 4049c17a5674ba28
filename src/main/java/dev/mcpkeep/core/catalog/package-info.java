/** What servers said of themselves, kept so that editors connect with no process running. */
@NullMarked
package dev.mcpkeep.core.catalog;

import org.jspecify.annotations.NullMarked;
