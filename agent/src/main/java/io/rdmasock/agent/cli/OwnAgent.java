package io.rdmasock.agent.cli;

import io.rdmasock.agent.hooks.Agent;
import io.rdmasock.agent.rewrite.UnknownJdk;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.connection.Engine;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;

/** The agent in a command's own JVM. */
record OwnAgent(Instrumentation instrumentation, String version, boolean runsAlready) {
    /** Can be called once. Sockets that were opened before stay the JDK's. */
    Engine start(String rules) throws IOException, ConfigException {
        if (runsAlready) {
            throw new IOException(
                    "this command starts an agent of its own; run it without -javaagent (see JAVA_TOOL_OPTIONS)");
        }
        try {
            return Agent.install(Config.of(rules), instrumentation, version).engine();
        } catch (UnknownJdk | ReflectiveOperationException | UnmodifiableClassException e) {
            throw new IOException(
                    "the socket code of Java " + Runtime.version() + " is unknown to the agent (" + e.getMessage()
                            + ")",
                    e);
        }
    }
}
