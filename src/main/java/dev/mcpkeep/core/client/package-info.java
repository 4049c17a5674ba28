/** The editors' side of the core: sessions, clients with no session, and the translation into their revision. */
@NullMarked
package dev.mcpkeep.core.client;

import org.jspecify.annotations.NullMarked;
