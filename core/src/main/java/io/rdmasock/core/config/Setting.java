package io.rdmasock.core.config;

import org.jspecify.annotations.Nullable;

/** The names of {@code set} lines. A default of null is worked out from the link or the process's limits. */
public enum Setting {
    ENABLED(Unit.SWITCH, "true"),
    REPORT(Unit.PATH, null),
    EAGER_LIMIT(Unit.SIZE, null),
    MAX_LINKS(Unit.COUNT, null),
    MAX_PINNED(Unit.SIZE, null),
    SPIN(Unit.TIME, "100us"),
    STALL_TIMEOUT(Unit.TIME, "3s"),
    IDLE_TIMEOUT(Unit.TIME, "60s"),
    NETTY_NIO(Unit.SWITCH, "true");

    final Unit unit;
    final @Nullable String preset;

    Setting(Unit unit, @Nullable String preset) {
        this.unit = unit;
        this.preset = preset;
    }

    /** As it is written in a rule file. */
    public String word() {
        return Words.of(this);
    }
}
