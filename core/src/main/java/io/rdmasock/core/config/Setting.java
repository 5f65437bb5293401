package io.rdmasock.core.config;

import org.jspecify.annotations.Nullable;

/**
 * The names of {@code set} lines. A null default means that the value is derived from the link or the process's limits,
 * or that the setting is optional.
 */
public enum Setting {
    ENABLED(Unit.SWITCH, "true"),
    REPORT(Unit.PATH, null),
    METRICS(Unit.PATH, null),
    LOG(Unit.PATH, null),
    LOG_LEVEL(Unit.LEVEL, "info"),
    SHM_DIR(Unit.PATH, null),
    EAGER_LIMIT(Unit.SIZE, null),
    ZERO_COPY(Unit.SIZE_OR_OFF, "off"),
    MAX_LINKS(Unit.COUNT, null),
    SHARED_LINKS(Unit.SWITCH, null),
    MAX_PINNED(Unit.SIZE, null),
    MAX_QUEUED(Unit.SIZE, "64m"),
    SPIN(Unit.TIME, "100us"),
    STALL_TIMEOUT(Unit.TIME, "3s"),
    IDLE_TIMEOUT(Unit.TIME, "60s"),
    ACK_TIMEOUT(Unit.TIME, null),
    RELAXED_ORDERING(Unit.SWITCH, "true"),
    NETTY_NIO(Unit.SWITCH, null);

    final Unit unit;
    final @Nullable String defaultValue;

    Setting(Unit unit, @Nullable String defaultValue) {
        this.unit = unit;
        this.defaultValue = defaultValue;
    }

    /** The setting's name as it is written in a rule file. */
    public String word() {
        return Words.of(this);
    }
}
