package io.rdmasock.testapps.e2e;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads what {@code strace -c -U calls,name} wrote. */
final class SystemCalls {
    private SystemCalls() {}

    static Map<String, Long> in(Path file) throws IOException {
        return Pattern.compile("(?m)^ *(\\d+) (\\w+)$")
                .matcher(Files.readString(file))
                .results()
                .collect(Collectors.toMap(line -> line.group(2), line -> Long.valueOf(line.group(1))));
    }
}
