/** Third-party MCP software against the real daemon: the official conformance suite, SDKs and reference servers. */
package dev.mcpkeep.interop;
