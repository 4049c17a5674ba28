package dev.mcpkeep.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** A loader on a scratch home. Configs are written with single quotes. */
final class Configs {
    final Map<String, String> environment = new HashMap<>();
    final Secrets secrets = new Secrets();
    final Path user;

    Configs(Path user) {
        this.user = user;
        environment.put("HOME", user.toString());
    }

    Home home() {
        return Home.of(null, environment);
    }

    Loader loader() {
        return new Loader(home(), null, environment, secrets);
    }

    Config parse(String text) throws ConfigException {
        return loader().parse(text.replace('\'', '"').getBytes(UTF_8));
    }

    /** The server {@code s}, from the members of its entry. */
    ServerDef server(String members) throws ConfigException {
        return parse("{'s': {" + members + "}}").server("s");
    }

    Target.Command command(String members) throws ConfigException {
        return (Target.Command) server("'command': 'c', " + members).target();
    }

    Target.Remote remote(String members) throws ConfigException {
        return (Target.Remote) server("'url': 'https://h/mcp', " + members).target();
    }

    String whyUnusable(String members) throws ConfigException {
        return ((Target.Unusable) server(members).target()).reason();
    }
}
