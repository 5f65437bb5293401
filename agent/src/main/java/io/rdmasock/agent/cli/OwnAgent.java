package io.rdmasock.agent.cli;

import io.rdmasock.agent.rewrite.UnknownJdk;
import io.rdmasock.agent.startup.Agent;
import io.rdmasock.agent.startup.InstalledAgent;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import java.io.IOException;
import java.lang.instrument.Instrumentation;

/** The agent in a command's own JVM. */
record OwnAgent(Instrumentation instrumentation, String version, boolean runsAlready) {
    /** The commands prove that TCP carries no byte, and a change between shared and own links goes by way of TCP. */
    private static final String SETTINGS = "\nset shared-links false\n" + ZeroCopyComparison.SETTING;

    /** Can be called once. Sockets that are already open are not diverted. */
    InstalledAgent start(String rules) throws IOException, ConfigException {
        if (runsAlready) {
            throw new IOException(
                    "this command starts an agent of its own; run it without -javaagent (see JAVA_TOOL_OPTIONS)");
        }
        try {
            InstalledAgent agent = Agent.install(Config.of(rules + SETTINGS), instrumentation, version);
            agent.rewriteAll();
            return agent;
        } catch (UnknownJdk | ReflectiveOperationException e) {
            throw new IOException(
                    "the socket code of Java " + Runtime.version() + " is unknown to the agent (" + e.getMessage()
                            + ")",
                    e);
        }
    }
}
