package io.rdmasock.agent.cli;

import com.sun.tools.attach.AgentInitializationException;
import com.sun.tools.attach.AgentLoadException;
import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.control.ControlClient;
import io.rdmasock.core.control.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "attach",
        description = "Start the agent in a running JVM. Connections that it makes from then on can move.")
final class Attach extends Subcommand {
    private static final Duration START_TIME = Duration.ofSeconds(10);
    private static final long RETRY_MILLIS = 100;

    @Parameters(index = "0", paramLabel = "PID", description = "The JVM's process id.")
    private long pid;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "FILE",
            description = "The rule file. Without it, the agent looks where it would at start-up.")
    private @Nullable Path file;

    @Override
    int run() throws IOException, ConfigException, InterruptedException {
        if (file != null) {
            Config.inFile(file.toString(), "");
        }
        checkTarget();
        String jar = asSeenByTarget(Path.of(System.getProperty("java.class.path")));
        String rules = file == null ? "" : asSeenByTarget(file);
        if (ModuleLayer.boot().findModule("jdk.attach").isEmpty()) {
            throw new IOException("this Java has no module jdk.attach; run the command with a full JDK");
        }
        Loader.load(pid, jar, rules);
        printJson(awaitAgent().ask(Request.SUMMARY).get(0));
        print("the agent runs in process " + pid + ": connections that are made from now on can move");
        return 0;
    }

    private void checkTarget() throws IOException {
        new AttachTarget(pid).check();
        if (ControlClient.agentIn(pid).isPresent()) {
            throw new IOException("process " + pid + " has an agent already; \"reload\" changes its rules");
        }
    }

    private String asSeenByTarget(Path path) throws IOException {
        Path absolute = path.toAbsolutePath();
        if (!Files.exists(Path.of("/proc/" + pid + "/root" + absolute))) {
            throw new IOException(
                    "process " + pid + " can't see " + absolute + "; copy the file to that path in its container");
        }
        return absolute.toString();
    }

    private RunningAgent awaitAgent() throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(START_TIME);
        while (ControlClient.agentIn(pid).isEmpty()) {
            if (Instant.now().isAfter(deadline)) {
                throw new IOException("the agent did not start in process " + pid + "; its standard error says why");
            }
            Thread.sleep(RETRY_MILLIS);
        }
        return RunningAgent.in(pid);
    }

    /** Apart, so that the other commands load in a Java without {@code jdk.attach}. */
    private static final class Loader {
        static void load(long pid, String jar, String rules) throws IOException {
            VirtualMachine target;
            try {
                target = VirtualMachine.attach(Long.toString(pid));
            } catch (AttachNotSupportedException e) {
                throw new IOException(
                        "process " + pid + " does not let tools attach (" + e.getMessage()
                                + "); it has to be started with -XX:-DisableAttachMechanism, which is the default",
                        e);
            }
            try {
                target.loadAgent(jar, rules);
            } catch (AgentLoadException | AgentInitializationException e) {
                throw new IOException(
                        "process " + pid + " did not load the agent (" + e.getMessage()
                                + "); if it forbids that, start it with -XX:+EnableDynamicAgentLoading",
                        e);
            } finally {
                target.detach();
            }
        }
    }
}
