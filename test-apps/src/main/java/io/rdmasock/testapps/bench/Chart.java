package io.rdmasock.testapps.bench;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Draws each comparison that has three or more rivals as a group of bars. If there is none, it draws them all. */
final class Chart {
    private static final int WIDTH = 720;
    private static final int BARS_AT = 250;
    private static final int LONGEST_BAR = 370;
    private static final int LINE = 22;
    private static final int MIN_PEERS = 3;

    private final StringBuilder body = new StringBuilder();
    private int y;

    private Chart() {}

    static String svg(List<Result> results) {
        Map<Comparison, List<Result>> groups = results.stream()
                .collect(Collectors.groupingBy(Result::comparison, LinkedHashMap::new, Collectors.toList()));
        if (groups.values().stream().anyMatch(group -> group.size() >= MIN_PEERS)) {
            groups.values().removeIf(group -> group.size() < MIN_PEERS);
        }
        Chart chart = new Chart();
        groups.forEach(chart::draw);
        return """
                <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
                <rect width="100%%" height="100%%" fill="white"/>
                %s</svg>
                """.formatted(WIDTH, chart.y + LINE / 2, chart.body);
    }

    private void draw(Comparison comparison, List<Result> results) {
        Map<String, Double> bars = new LinkedHashMap<>();
        bars.put(comparison.ours().name(), results.get(0).ours().value());
        results.forEach(
                result -> bars.put(result.rival().peer().name(), result.theirs().value()));
        double longest = Collections.max(bars.values());
        y += LINE + LINE / 3;
        text(
                10,
                "font-weight=\"bold\"",
                comparison.work() + (comparison.unit().moreIsBetter ? " (more is better)" : " (less is better)"));
        bars.forEach((name, value) -> {
            y += LINE;
            int length = (int) Math.max(2, LONGEST_BAR * value / longest);
            String colour = name.equals(comparison.ours().name()) ? "#1f6feb" : "#9aa4af";
            text(BARS_AT - 8, "text-anchor=\"end\"", name);
            body.append("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"16\" fill=\"%s\"/>\n"
                    .formatted(BARS_AT, y - 13, length, colour));
            text(BARS_AT + length + 6, "", Tables.number(value) + " " + comparison.unit().symbol);
        });
    }

    private void text(int x, String attributes, String content) {
        body.append("<text x=\"%d\" y=\"%d\" %s>%s</text>\n".formatted(x, y, attributes, content));
    }
}
