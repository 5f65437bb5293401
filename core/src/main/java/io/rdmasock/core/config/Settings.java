package io.rdmasock.core.config;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.Log;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The values of the settings. Filled before the application starts, and only read from then on. */
public final class Settings {
    private final Map<Setting, String> values = new EnumMap<>(Setting.class);

    void set(Setting setting, String value) throws ConfigException {
        if (value.isEmpty() || (setting.unit != Unit.PATH && setting.unit.parse(value) < 0)) {
            throw new ConfigException(
                    Words.of(setting) + " takes " + setting.unit.form() + ", not " + Words.quote(value));
        }
        values.put(setting, value);
    }

    public @Nullable String text(Setting setting) {
        return values.getOrDefault(setting, setting.defaultValue);
    }

    /** Returns a count, bytes or nanoseconds. The setting must be set or have a fixed default. */
    public long number(Setting setting) {
        return setting.unit.parse(requireNonNull(text(setting)));
    }

    public long numberOr(Setting setting, long otherwise) {
        return text(setting) == null ? otherwise : number(setting);
    }

    public boolean agreesWith(Settings other, Setting setting) {
        String text = text(setting);
        boolean comparesTexts = text == null || other.text(setting) == null || setting.unit == Unit.PATH;
        return comparesTexts ? Objects.equals(text, other.text(setting)) : number(setting) == other.number(setting);
    }

    /** Has the process's messages follow {@code log} and {@code log-level}. */
    public void configureLog() {
        Log.configure(
                text(Setting.LOG),
                Log.Level.valueOf(requireNonNull(text(Setting.LOG_LEVEL)).toUpperCase(Locale.ROOT)));
    }

    public boolean isOn(Setting setting) {
        return number(setting) == 1;
    }
}
