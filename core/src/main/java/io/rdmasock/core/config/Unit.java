package io.rdmasock.core.config;

import java.util.List;
import java.util.Locale;

/** The kinds of value that a setting takes. All but paths become a number. */
public enum Unit {
    SWITCH("true or false"),
    COUNT("a whole number"),
    SIZE("a size, as in 512, 16k, 8m or 1g"),
    /** "off" is a size that nothing reaches. */
    SIZE_OR_OFF("off or a size, as in 256k or 8m"),
    TIME("a time with its unit, as in 50us, 20ms, 5s or 2m"),
    LEVEL("error, warning, info or debug"),
    PATH("a file name");

    private final String form;

    Unit(String form) {
        this.form = form;
    }

    String form() {
        return form;
    }

    /** Returns 1 or 0, a count, bytes, nanoseconds or the index of a level; or -1 if the text is no such value. */
    public long parse(String text) {
        String lower = text.toLowerCase(Locale.ROOT);
        if (this == SWITCH) {
            return switch (lower) {
                case "true", "on", "yes" -> 1;
                case "false", "off", "no" -> 0;
                default -> -1;
            };
        }
        if (this == LEVEL) {
            return List.of("error", "warning", "info", "debug").indexOf(lower);
        }
        if (this == SIZE_OR_OFF) {
            return lower.equals("off") ? Long.MAX_VALUE : SIZE.parse(text);
        }
        int digits = 0;
        while (digits < lower.length() && Character.isDigit(lower.charAt(digits))) {
            digits++;
        }
        long number = Words.number(lower.substring(0, digits));
        String suffix = lower.substring(digits).strip();
        long factor = suffix.isEmpty() && (this != TIME || number == 0) ? 1 : factor(suffix);
        // The upper bound lets a time be added to a clock reading without overflow.
        return number < 0 || factor < 0 || number > Long.MAX_VALUE / 4 / factor ? -1 : number * factor;
    }

    private long factor(String suffix) {
        if (this == SIZE) {
            return switch (suffix) {
                case "b" -> 1;
                case "k", "kb", "kib" -> 1L << 10;
                case "m", "mb", "mib" -> 1L << 20;
                case "g", "gb", "gib" -> 1L << 30;
                default -> -1;
            };
        }
        if (this == TIME) {
            return switch (suffix) {
                case "ns" -> 1;
                case "us", "\u00b5s", "\u03bcs" -> 1_000;
                case "ms" -> 1_000_000;
                case "s" -> 1_000_000_000;
                case "m", "min" -> 60_000_000_000L;
                case "h" -> 3_600_000_000_000L;
                default -> -1;
            };
        }
        return -1;
    }
}
