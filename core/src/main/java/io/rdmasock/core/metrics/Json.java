package io.rdmasock.core.metrics;

import io.rdmasock.core.common.Log;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Writes JSON. A library for it would be the largest thing in the jar that start-up and exit have to load. */
public final class Json {
    private Json() {}

    /** Takes maps, lists, strings, numbers, booleans and null. */
    public static String of(@Nullable Object value) {
        return of(value, "\n");
    }

    private static String of(@Nullable Object value, String newline) {
        String inner = newline + "  ";
        if (value instanceof Map<?, ?> map) {
            StringJoiner members = new StringJoiner("," + inner, "{" + inner, newline + "}").setEmptyValue("{}");
            for (Map.Entry<?, ?> member : map.entrySet()) {
                members.add(quote(member.getKey().toString()) + ": " + of(member.getValue(), inner));
            }
            return members.toString();
        }
        if (value instanceof List<?> list) {
            StringJoiner items = new StringJoiner("," + inner, "[" + inner, newline + "]").setEmptyValue("[]");
            for (Object item : list) {
                items.add(of(item, inner));
            }
            return items.toString();
        }
        return value instanceof String text ? quote(text) : String.valueOf(value);
    }

    private static String quote(String text) {
        return '"' + Log.printable(text).replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
}
