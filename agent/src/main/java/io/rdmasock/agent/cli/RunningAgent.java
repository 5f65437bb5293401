package io.rdmasock.agent.cli;

import io.rdmasock.agent.startup.GiveUpCounter;
import io.rdmasock.bindings.libc.Processes;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.control.ControlClient;
import io.rdmasock.core.control.Request;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The agent of another process. */
record RunningAgent(long pid, ControlClient.Address address) {
    static List<RunningAgent> all() throws IOException {
        return ControlClient.agents().entrySet().stream()
                .map(each -> new RunningAgent(each.getKey(), each.getValue()))
                .toList();
    }

    static RunningAgent in(long pid) throws IOException {
        checkIsProcess(pid);
        return new RunningAgent(pid, ControlClient.agentIn(pid).orElseThrow(() -> new IOException(whySilent(pid))));
    }

    private static String whySilent(long pid) {
        return GiveUpCounter.of(pid)
                .map(line -> "process " + pid + ": " + line)
                .orElse(
                        "no agent answers in process " + pid
                                + ": it has none, has only just started, or is in another network namespace, which only root may enter");
    }

    static void checkIsProcess(long pid) throws IOException {
        String process = Processes.status(pid, "Tgid");
        if (!process.equals(Long.toString(pid))) {
            throw new IOException("there is no process " + pid
                    + (process.isEmpty() ? "" : "; that is a thread of process " + process));
        }
    }

    /** The totals, with the process id in front, and then any other rows. */
    List<Map<String, Object>> ask(Request request) throws IOException, ConfigException {
        try {
            List<Map<String, Object>> rows = ControlClient.ask(pid, address, request);
            Map<String, Object> summary = new LinkedHashMap<>(Map.of("pid", pid));
            rows.get(0).forEach(summary::putIfAbsent);
            rows.set(0, summary);
            return rows;
        } catch (IOException e) {
            throw new IOException("process " + pid + ": " + e.getMessage(), e);
        }
    }
}
