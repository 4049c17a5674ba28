/** One connection to one server: its handshake, its ids, its era, and whom each of its messages is for. */
@NullMarked
package dev.mcpkeep.core.upstream;

import org.jspecify.annotations.NullMarked;
