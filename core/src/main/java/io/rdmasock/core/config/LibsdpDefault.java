package io.rdmasock.core.config;

import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** libsdp takes what matches no line as {@code both}, and the agent leaves it on TCP. Users have to hear of that. */
public final class LibsdpDefault {
    private LibsdpDefault() {}

    /** Returns null unless the file is libsdp's, and a connection on one of these sides can match none of its lines. */
    public static @Nullable String remark(Config config, List<Rule.Side> sides) {
        if (!config.rules().hasLibsdpLines()) {
            return null;
        }
        StringJoiner missing = new StringJoiner(" and ");
        for (Rule.Side side : sides) {
            if (!config.rules().decidesEverything(side)) {
                missing.add("\"use both " + (side == Rule.Side.CONNECT ? "client" : "server") + " * *:*\"");
            }
        }
        return missing.length() == 0
                ? null
                : "libsdp takes what matches no line as \"both\", but here it stays on TCP. To select it, add "
                        + missing + " at the end of " + config.file()
                        + "; to keep it on TCP, add the same with \"tcp\" for \"both\"";
    }
}
