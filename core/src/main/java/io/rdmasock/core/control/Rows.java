package io.rdmasock.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.core.common.Log;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An agent's answer: a line for each row, with tabs between fields, each {@code name=text} or {@code name#number}. */
final class Rows {
    private static final Pattern FIELD = Pattern.compile("(\\w+)(?:#(-?\\d{1,18})|=([^\t]*))");

    private Rows() {}

    static byte[] encode(List<Map<String, Object>> rows) {
        StringBuilder text = new StringBuilder();
        for (Map<String, Object> row : rows) {
            row.forEach((name, value) -> text.append(name)
                    .append(value instanceof Long ? '#' : '=')
                    .append(Log.printable(value.toString()))
                    .append('\t'));
            text.append('\n');
        }
        return text.toString().getBytes(UTF_8);
    }

    static List<Map<String, Object>> decode(byte[] bytes) {
        List<Map<String, Object>> rows = new ArrayList<>();
        for (String line : new String(bytes, UTF_8).lines().toList()) {
            Map<String, Object> row = new LinkedHashMap<>();
            for (Matcher field = FIELD.matcher(line); field.find(); ) {
                row.put(
                        field.group(1),
                        field.group(2) == null ? field.group(3) : (Object) Long.valueOf(field.group(2)));
            }
            rows.add(row);
        }
        return rows;
    }
}
