package io.rdmasock.core.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/**
 * Where messages go, and which.
 *
 * @param file the pattern of the file's name, or null for standard error
 */
record LogOutput(@Nullable String file, Log.Level level) implements LogWriter.Destination {
    /** Standard error, with no name in front of a line. */
    static final LogWriter.Destination BARE = (level, epochMillis, text) -> writeToStderr(text);

    private static final FileOutputStream STDERR = new FileOutputStream(FileDescriptor.err);
    private static final String NAME = "rdma-sock: ";
    private static final int MILLIS_PER_SECOND = 1000;
    private static final int NANOS_PER_MILLI = 1_000_000;

    boolean takes(Log.Level ofMessage) {
        return ofMessage.compareTo(level) <= 0;
    }

    /** The file is opened for each line, so it can be rotated at any time. */
    @Override
    public boolean write(Log.Level ofMessage, long epochMillis, String text) {
        if (file == null) {
            return writeToStderr(NAME + text);
        }
        String line = timeStamp(epochMillis) + " " + ofMessage.name() + " " + NAME + Log.printable(text) + "\n";
        try (OutputStream out = new FileOutputStream(OwnProcess.fileToWrite(file), true)) {
            out.write(line.getBytes(UTF_8));
            return true;
        } catch (IOException | SecurityException e) {
            return writeToStderr(NAME + text + " (not in the log: " + e.getMessage() + ")");
        }
    }

    /** In UTC, and with no formatter, because that would fix the default time zone and locale for the application. */
    static String timeStamp(long epochMillis) {
        int millis = (int) (epochMillis % MILLIS_PER_SECOND);
        // With a last nanosecond, the text always has its seconds and all their digits.
        String text = LocalDateTime.ofEpochSecond(
                        epochMillis / MILLIS_PER_SECOND, millis * NANOS_PER_MILLI + 1, ZoneOffset.UTC)
                .toString();
        return text.substring(0, "2000-01-01T00:00:00.000".length()) + "Z";
    }

    private static boolean writeToStderr(String text) {
        try {
            STDERR.write((Log.printable(text) + "\n").getBytes(UTF_8));
            return true;
        } catch (IOException closedOrFull) {
            return false;
        }
    }
}
