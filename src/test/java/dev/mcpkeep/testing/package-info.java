/**
 * The harness for tests that drive the real product. It runs the launcher in a scratch home, speaks MCP to it on
 * loopback, and ends only the processes that descend from what it started.
 */
package dev.mcpkeep.testing;
