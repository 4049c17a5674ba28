package dev.mcpkeep.core.upstream;

import dev.mcpkeep.config.ServerDef;
import dev.mcpkeep.wire.Era;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What is known of the eras that one version of a server speaks. */
public final class Eras {
    private final Map<Era, Boolean> known = new EnumMap<>(Era.class);
    private final @Nullable Era forced;
    private final Runnable onChange;

    public Eras(ServerDef.Protocol protocol, Map<Era, Boolean> remembered, Runnable onChange) {
        this.forced = switch (protocol) {
            case AUTO -> null;
            case LEGACY -> Era.LEGACY;
            case MODERN -> Era.MODERN;
        };
        this.known.putAll(remembered);
        this.onChange = onChange;
    }

    /** The era to speak for a client: its own, unless the server is known to lack it. */
    public Era choose(Era client) {
        if (forced != null) {
            return forced;
        }
        return Boolean.FALSE.equals(known.get(client)) ? client.other() : client;
    }

    public boolean isUnknown(Era era) {
        return forced == null && !known.containsKey(era);
    }

    public Map<Era, Boolean> known() {
        return Collections.unmodifiableMap(known);
    }

    boolean mayTry(Era era) {
        return forced == null || forced == era;
    }

    void learn(Era era, boolean spoken) {
        if (!Objects.equals(known.put(era, spoken), spoken)) {
            onChange.run();
        }
    }

    void forget() {
        known.clear();
        onChange.run();
    }
}
