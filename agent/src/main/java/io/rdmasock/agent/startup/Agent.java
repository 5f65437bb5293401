package io.rdmasock.agent.startup;

import io.rdmasock.agent.jmx.JmxBean;
import io.rdmasock.agent.rewrite.JdkRewriter;
import io.rdmasock.agent.rewrite.UnknownJdk;
import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.OwnProcess;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.LibsdpDefault;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.link.verbs.RdmaHost;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockJdk;

/** Starts the agent, before the application's main method or in a JVM that is running. */
public final class Agent {
    private static final int BAD_CONFIGURATION = 2;
    private static final String SDP_PROPERTY = "com.sun.sdp.conf";

    private enum Outcome {
        STARTED,
        SWITCHED_OFF,
        MISTAKE
    }

    private Agent() {}

    /**
     * Returns false if nothing has been changed, so that an attach may be tried again.
     *
     * @param isAttached whether the application is running already
     */
    public static boolean start(
            File jar, @Nullable String argument, Instrumentation instrumentation, String version, boolean isAttached)
            throws IOException, ReflectiveOperationException {
        GiveUp.publishWith(new GiveUpCounter(instrumentation));
        try {
            return startWithLog(jar, argument, instrumentation, version, isAttached);
        } catch (RuntimeException | Error e) {
            if (!GiveUp.ifDenied(e)) {
                throw e;
            }
            // No selected socket may ever be seen, so the line can't wait for one.
            if (!OwnProcess.isJdkTool()) {
                Log.releaseNotices();
            }
            Log.flush();
            return true;
        }
    }

    private static boolean startWithLog(
            File jar, @Nullable String argument, Instrumentation instrumentation, String version, boolean isAttached)
            throws IOException, ReflectiveOperationException {
        // A flag in the environment reaches every JVM of a host, and most of those never have a selected socket.
        if (!isAttached && !OwnProcess.commandLineNamesAgent(jar)) {
            Log.holdNotices();
        }
        if (!isAttached) {
            disableJdkSdp();
        }
        Log.startWriter();
        Outcome outcome;
        try {
            outcome = configureAndStart(argument, instrumentation, version, isAttached);
        } finally {
            // The start-up lines come before the application's, and a JVM whose agent is off has no hook at exit.
            Log.flush();
        }
        if (outcome != Outcome.STARTED) {
            Log.stopWriter();
        }
        if (outcome == Outcome.MISTAKE && !isAttached) {
            System.exit(BAD_CONFIGURATION);
        }
        return outcome == Outcome.STARTED || !isAttached;
    }

    private static Outcome configureAndStart(
            @Nullable String argument, Instrumentation instrumentation, String version, boolean isAttached)
            throws IOException, ReflectiveOperationException {
        Config config;
        try {
            config = Config.isSwitchedOff(System.getProperties())
                    ? null
                    : Config.load(argument, System.getProperties(), OwnProcess.environment());
        } catch (ConfigException e) {
            Log.bare(String.valueOf(e.getMessage()));
            return Outcome.MISTAKE;
        }
        if (config != null) {
            config.settings().configureLog();
        }
        if (config == null || !config.settings().isOn(Setting.ENABLED)) {
            Log.notice(Log.Level.INFO, "version " + version + ", switched off by the setting \"enabled\"");
            return Outcome.SWITCHED_OFF;
        }
        start(config, instrumentation, version, isAttached);
        return Outcome.STARTED;
    }

    private static void start(Config config, Instrumentation instrumentation, String version, boolean isAttached)
            throws IOException, ReflectiveOperationException {
        InstalledAgent agent;
        try {
            agent = install(config, instrumentation, version);
        } catch (UnknownJdk e) {
            warnOfUnselectedSockets(
                    "version " + version + "; all connections stay on TCP, because the socket code of Java "
                            + Runtime.version() + " is unknown to it (" + e.getMessage() + ")");
            return;
        }
        JmxBean.registerWithPlatformServer(agent.status(), instrumentation);
        boolean steersNetty = isAttached
                ? agent.joinRunningApplication(config.settings(), instrumentation)
                : agent.handleNetty(config.settings(), instrumentation);
        Log.notice(
                Log.Level.INFO,
                "version " + version + "; links: " + describeLinks() + "; " + config.describeRules()
                        + (steersNetty ? "; Netty is steered to NIO" : ""));
        String remark = LibsdpDefault.remark(config, List.of(Rule.Side.values()));
        if (remark != null) {
            warnOfUnselectedSockets(remark);
        }
    }

    /** Such a warning can't wait until a socket is selected, which may never happen. The JDK's tools are spared it. */
    private static void warnOfUnselectedSockets(String text) {
        if (OwnProcess.isJdkTool()) {
            Log.notice(Log.Level.WARNING, text);
        } else {
            Log.line(text);
        }
    }

    /** Diverts the sockets that are opened from now on. */
    @SuppressWarnings("removal")
    public static InstalledAgent install(Config config, Instrumentation instrumentation, String version)
            throws UnknownJdk, IOException, ReflectiveOperationException {
        JdkRewriter rewriter = JdkRewriter.install(instrumentation, () -> RdmaSockJdk.canSignalThreads());
        RdmaSockJdk.explainConnectTimeouts(new ConnectTimeouts());
        // The reactor inherits its permissions from here, and keeps them if a security manager is set later.
        return AccessController.doPrivileged(new PrivilegedAction<InstalledAgent>() {
            @Override
            public InstalledAgent run() {
                return Hooks.install(config, version, rewriter);
            }
        });
    }

    /** Hides the SDP file while the JDK looks for it, which it does once. Current kernels have no SDP sockets. */
    private static void disableJdkSdp() {
        String file = System.clearProperty(SDP_PROPERTY);
        if (file == null) {
            return;
        }
        try {
            Class.forName("sun.net.NetHooks");
        } catch (ClassNotFoundException withoutSdp) {
            // Later JDKs have no SDP support.
        } finally {
            System.setProperty(SDP_PROPERTY, file);
        }
    }

    private static String describeLinks() {
        try {
            List<String> devices = RdmaHost.devices();
            String missing = RdmaHost.missingLibrary();
            return missing == null
                    ? "shm, rdma (" + String.join(", ", devices) + ")"
                    : "shm (no rdma: " + missing + " is not installed)";
        } catch (LinkRefusedException refusal) {
            return "shm (no rdma: " + refusal.why().detail() + ")";
        }
    }
}
