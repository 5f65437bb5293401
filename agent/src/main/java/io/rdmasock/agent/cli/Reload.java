package io.rdmasock.agent.cli;

import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.control.Request;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "reload", description = "Have a running agent read its rule file again.")
final class Reload extends Subcommand {
    @Parameters(paramLabel = "PID", description = "The JVM's process id.")
    private long pid;

    @Override
    int run() throws IOException, ConfigException {
        Map<String, Object> answer = RunningAgent.in(pid).ask(Request.RELOAD).get(0);
        String settings = Objects.toString(answer.get("needRestart"), "");
        List<String> needRestart = settings.isEmpty() ? List.of() : List.of(settings.split(" ", -1));
        answer.put("needRestart", needRestart);
        printJson(answer);
        print("the agent in process " + pid + " now follows the rules in " + answer.get("file"));
        if (!needRestart.isEmpty()) {
            print("these settings have changed, and need a restart: " + String.join(", ", needRestart));
        }
        return 0;
    }
}
