package io.rdmasock.agent.cli;

import io.rdmasock.agent.startup.InstalledAgent;
import io.rdmasock.bindings.libc.JffiLoader;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.LibRdmacm;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.link.verbs.OpenDevice;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "doctor", description = "Check this host, and give a remedy for each finding.")
final class Doctor extends Subcommand {
    private static final String INSTALL = "install rdma-core (on Debian: ibverbs-providers and librdmacm1)";

    private final OwnAgent agent;

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "The rule file; by default the one that the agent would find.")
    private @Nullable String file;

    Doctor(OwnAgent agent) {
        this.agent = agent;
    }

    @Override
    int run() throws ConfigException {
        Config config = Config.load(file, System.getProperties(), System.getenv());
        List<Finding> findings = examine(hooks(), config.rules().all());
        findings.forEach(finding -> finding.lines().forEach(this::print));
        printJson(Map.of("findings", findings.stream().map(Finding::fields).toList()));
        return findings.stream().anyMatch(finding -> finding.level() == Finding.Level.FAULT) ? Main.FAILED : 0;
    }

    /** For a command that has started its own agent, which must not have selected a socket yet. */
    static List<Finding> examine(InstalledAgent installed, List<Rule> rules) {
        return examine(hooks(installed), rules);
    }

    private static List<Finding> examine(List<Finding> ofHooks, List<Rule> rules) {
        List<Finding> findings = new ArrayList<>(ofHooks);
        findings.add(nativeCode());
        List<RdmaPort> usable = HostInfo.THIS.usablePorts();
        if (!usable.isEmpty()) {
            findings.add(libraries(usable));
            usable.stream().map(RdmaPort::device).distinct().forEach(device -> register(device, findings));
        }
        findings.addAll(HostChecks.of(HostInfo.THIS, rules, RdmaPort::mtu));
        return findings;
    }

    private List<Finding> hooks() throws ConfigException {
        if (agent.runsAlready()) {
            return List.of(Finding.warning(
                    "jdk", "not checked, since an agent runs in this JVM", "run this without -javaagent"));
        }
        try {
            return hooks(agent.start(""));
        } catch (IOException e) {
            return List.of(Finding.fault("jdk", String.valueOf(e.getMessage()), "use JDK 17, 21 or 25"));
        }
    }

    private static List<Finding> hooks(InstalledAgent installed) {
        return List.of(Finding.ok("jdk", "Java " + Runtime.version() + " has every hook point"), selfTest(installed));
    }

    private static Finding selfTest(InstalledAgent installed) {
        try {
            String fault = installed.testHooks();
            return fault == null
                    ? Finding.ok("hooks", "an exchange over loopback passed through the agent")
                    : Finding.fault(
                            "hooks", fault, "use JDK 17, 21 or 25, with no other agent that rewrites sun.nio.ch");
        } catch (IOException e) {
            return Finding.warning(
                    "hooks",
                    "not tested, since an exchange over loopback failed: " + e.getMessage(),
                    "bring the loopback interface up, and let TCP pass on it");
        } catch (IllegalStateException e) {
            return Finding.fault("hooks", String.valueOf(e.getMessage()), "see the error on standard error");
        }
    }

    private static Finding nativeCode() {
        try {
            File folder = JffiLoader.load();
            LibC.C.getpid();
            return Finding.ok("native-code", "it loads from " + folder);
        } catch (LinkageError e) {
            String message = String.valueOf(e.getMessage());
            String cause = message.replace("; " + JffiLoader.REMEDY, "");
            return Finding.fault(
                    "native-code",
                    cause,
                    cause.equals(message)
                            ? "use Linux on x86-64 or AArch64, with glibc 2.17 or later"
                            : JffiLoader.REMEDY);
        }
    }

    private static Finding libraries(List<RdmaPort> usable) {
        try {
            LibRdmacm.load();
            return openAny(usable, port -> new OpenDevice(port.device()).close());
        } catch (LinkageError e) {
            return Finding.fault("libraries", "libibverbs.so.1 or librdmacm.so.1 can't be loaded", INSTALL);
        }
    }

    private static void register(String device, List<Finding> findings) {
        try (OpenDevice open = new OpenDevice(device)) {
            findings.add(tryRegistering(device, open));
        } catch (IOException | LinkageError notOpened) {
            // That is the finding "libraries", if it matters.
        }
    }

    private static Finding tryRegistering(String device, OpenDevice open) {
        try {
            open.tryRegistering();
            return Finding.ok("register", device + " registers a page of memory");
        } catch (NativeException | LinkRefusedException e) {
            return Finding.fault(
                    "register",
                    device + " registers no memory: " + e.getMessage(),
                    "see \"memlock\" and the kernel's log; a new card may need a newer rdma-core or driver");
        }
    }

    interface Opener {
        void open(RdmaPort port) throws IOException;
    }

    /** One device is enough, since another may just lack its provider library. */
    static Finding openAny(List<RdmaPort> usable, Opener opener) {
        Set<String> failures = new TreeSet<>();
        for (RdmaPort port : usable) {
            try {
                opener.open(port);
                return Finding.ok("libraries", "libibverbs and librdmacm load, and open " + port.device());
            } catch (IOException e) {
                failures.add(String.valueOf(e.getMessage()));
            }
        }
        return Finding.fault("libraries", String.join("; ", failures), INSTALL + ", and see \"access\"");
    }
}
