package dev.mcpkeep.auth;

import dev.mcpkeep.config.Secrets;
import dev.mcpkeep.remote.Locator;
import dev.mcpkeep.remote.net.Web;
import java.nio.file.Path;
import java.util.function.BiConsumer;

/**
 * What credentials are fetched with.
 *
 * @param state the state folder
 * @param log takes a server's name and a line, on any thread
 */
public record Surroundings(Web web, Locator locator, Path state, Secrets secrets, BiConsumer<String, String> log) {}
