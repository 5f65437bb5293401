package io.rdmasock.agent.cli;

import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.control.Request;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The commands {@code off} and {@code on}. */
abstract class Switch extends Subcommand {
    @Parameters(paramLabel = "PID", description = "The JVM's process id.")
    long pid;

    @Command(name = "off", description = "Move every stream of a JVM back to TCP, and keep it there.")
    static final class Off extends Switch {
        @Override
        int run() throws IOException, ConfigException {
            return send(Request.OFF, "is off: all its connections use TCP");
        }
    }

    @Command(name = "on", description = "Undo \"off\".")
    static final class On extends Switch {
        @Override
        int run() throws IOException, ConfigException {
            return send(Request.ON, "is on: busy connections move within some seconds");
        }
    }

    final int send(Request request, String outcome) throws IOException, ConfigException {
        printJson(RunningAgent.in(pid).ask(request).get(0));
        print("the agent in process " + pid + " " + outcome);
        return 0;
    }
}
