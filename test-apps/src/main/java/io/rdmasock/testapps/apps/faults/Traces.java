package io.rdmasock.testapps.apps.faults;

import java.util.Arrays;
import java.util.stream.Collectors;

/** Stack traces as text, for the output of a failed run. */
final class Traces {
    private static final int MAX_FRAMES = 24;

    private Traces() {}

    static String of(Throwable error) {
        Throwable cause = error.getCause();
        return error + "\n" + frames(error.getStackTrace()) + (cause == null ? "" : "  caused by " + of(cause));
    }

    /** Every other thread that is running code of the agent or of the test, and is not waiting for a message. */
    static String ofThreads() {
        StringBuilder text = new StringBuilder();
        Thread.getAllStackTraces().forEach((thread, stack) -> {
            String all = Arrays.toString(stack);
            if (!thread.equals(Thread.currentThread())
                    && all.contains("io.rdmasock")
                    && !all.contains(ControlChannel.class.getName())) {
                text.append("  thread \"%s\" is %s\n%s".formatted(thread.getName(), thread.getState(), frames(stack)));
            }
        });
        return text.toString();
    }

    private static String frames(StackTraceElement[] stack) {
        return Arrays.stream(stack)
                .distinct()
                .limit(MAX_FRAMES)
                .map(frame -> "      at " + frame + "\n")
                .collect(Collectors.joining());
    }
}
