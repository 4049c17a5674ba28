package dev.mcpkeep.cli;

import dev.mcpkeep.hosts.Host;
import dev.mcpkeep.hosts.Hosts;
import java.util.Iterator;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads an editor's name, and lists the names for help and completion. */
final class HostName implements ITypeConverter<Host>, Iterable<String> {
    @Override
    public Host convert(String text) {
        return Hosts.named(text)
                .orElseThrow(() -> new TypeConversionException(
                        "'" + text + "' is not an editor that mcpkeep knows; choose from " + String.join(", ", this)));
    }

    @Override
    public Iterator<String> iterator() {
        return Hosts.ALL.stream().map(Host::id).iterator();
    }
}
