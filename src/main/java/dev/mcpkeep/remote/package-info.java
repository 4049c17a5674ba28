/**
 * Carries messages to servers behind HTTP: Streamable HTTP in both eras, and the old HTTP+SSE. It decides nothing but
 * whether a request may have run. Event loop only; credentials come in through {@link dev.mcpkeep.remote.Credential}.
 */
@NullMarked
package dev.mcpkeep.remote;

import org.jspecify.annotations.NullMarked;
