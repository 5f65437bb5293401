package io.rdmasock.core.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.OwnProcess;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.Map;

/** The file that the {@code report} setting names. */
public final class Report {
    private static final int FORMAT = 1;

    private Report() {}

    public static void write(String pattern, String version, Totals totals) {
        long pid = OwnProcess.id();
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("format", FORMAT);
        fields.put("version", version);
        fields.put("pid", pid);
        fields.putAll(totals.fields());
        InternalErrors.retryLogging();
        fields.put("warnings", Log.warnings());
        try (OutputStream out = new FileOutputStream(OwnProcess.fileToWrite(pattern))) {
            out.write((Json.of(fields) + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            Log.line("can't write the report: " + e.getMessage());
        }
    }
}
