/**
 * Pinned versions of servers: finding releases, installing them under the state folder, and remembering which one is
 * active. It runs the user's npm and uv, downloads binaries, and never starts a server: the core tries each version.
 */
@NullMarked
package dev.mcpkeep.update;

import org.jspecify.annotations.NullMarked;
