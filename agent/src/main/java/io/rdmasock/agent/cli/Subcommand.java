package io.rdmasock.agent.cli;

import io.rdmasock.core.common.Log;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.metrics.Json;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What all commands share: {@code --json}, and failures as one line with no stack trace. */
abstract class Subcommand implements Callable<Integer> {
    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    /** Returns the exit status. */
    abstract int run() throws IOException, ConfigException, InterruptedException;

    @Override
    public final Integer call() throws InterruptedException {
        try {
            return run();
        } catch (ConfigException e) {
            Log.bare(String.valueOf(e.getMessage()));
            return failed(e.getMessage(), Main.MISTAKE);
        } catch (IllegalArgumentException e) {
            return logFailure(e.getMessage(), Main.MISTAKE);
        } catch (IOException e) {
            return logFailure(e.getMessage() == null ? e.toString() : e.getMessage(), Main.FAILED);
        } catch (LinkageError e) {
            return logFailure("native code can't be loaded: " + e.getMessage(), Main.FAILED);
        }
    }

    /** Throws the message as a mistake in the arguments, unless they are valid. */
    static void check(boolean valid, String message) {
        if (!valid) {
            throw new IllegalArgumentException(message);
        }
    }

    private int logFailure(@Nullable String message, int status) {
        Log.line(String.valueOf(message).replaceFirst("^rdma-sock: ", ""));
        return failed(message, status);
    }

    private int failed(@Nullable String message, int status) {
        printJson(Map.of("error", String.valueOf(message)));
        return status;
    }

    final void printJson(Object value) {
        if (json) {
            System.out.println(Json.of(value));
        }
    }

    /** Prints a line of text, unless {@code --json} was given. */
    final void print(String line) {
        if (!json) {
            System.out.println(Log.printable(line).stripTrailing());
        }
    }

    /** Prints rows in columns. */
    final void printTable(List<List<String>> rows) {
        int[] widths = new int[rows.get(0).size()];
        for (List<String> row : rows) {
            Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length()));
        }
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < widths.length; i++) {
                line.append(row.get(i)).append(" ".repeat(widths[i] - row.get(i).length() + 2));
            }
            print(line.toString());
        }
    }
}
