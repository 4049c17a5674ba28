/** Each pairing of a client's revision and a server's, through the real daemon. The tests follow docs/protocol.md. */
package dev.mcpkeep.translation;
