/** Which upstream serves which client, and when: sharing, fairness, restarts and rollouts. */
@NullMarked
package dev.mcpkeep.core.pool;

import org.jspecify.annotations.NullMarked;
