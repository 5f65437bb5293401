package io.rdmasock.agent.hooks;

import io.rdmasock.agent.rewrite.JdkRewriter;
import io.rdmasock.agent.rewrite.NettyRewriter;
import io.rdmasock.agent.rewrite.UnknownJdk;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.control.Overview;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.verbs.RdmaHost;
import io.rdmasock.core.stats.Log;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Starts the agent, before the application's main method. */
public final class Agent {
    private static final int BAD_CONFIGURATION = 2;
    private static final String SDP_PROPERTY = "com.sun.sdp.conf";

    private Agent() {}

    public static void start(@Nullable String argument, Instrumentation instrumentation, String version)
            throws IOException, ReflectiveOperationException, UnmodifiableClassException {
        Config config;
        try {
            config = Config.load(argument, System.getProperties(), System.getenv());
        } catch (ConfigException e) {
            Log.bare(String.valueOf(e.getMessage()));
            System.exit(BAD_CONFIGURATION);
            return;
        }
        disarmSdp();
        if (!config.settings().isOn(Setting.ENABLED)) {
            Log.line("version " + version + ", switched off by the setting \"enabled\"");
            return;
        }
        try {
            JmxBean.registerWithPlatformServer(install(config, instrumentation, version), instrumentation);
        } catch (UnknownJdk e) {
            Log.line("version " + version + "; all connections stay on TCP, because the socket code of Java "
                    + Runtime.version() + " is unknown to it (" + e.getMessage() + ")");
            return;
        }
        boolean steersNetty = config.settings().isOn(Setting.NETTY_NIO);
        if (steersNetty) {
            instrumentation.addTransformer(new NettyRewriter());
        }
        Log.line("version " + version + "; links: " + links() + "; " + rules(config)
                + (steersNetty ? "; Netty is steered to NIO" : ""));
    }

    /** Diverts the sockets that are opened from now on. */
    @SuppressWarnings("removal")
    public static Overview install(Config config, Instrumentation instrumentation, String version)
            throws UnknownJdk, IOException, ReflectiveOperationException, UnmodifiableClassException {
        JdkRewriter.install(instrumentation);
        // The agent's thread inherits its rights from here, and keeps them if a security manager comes later.
        return AccessController.doPrivileged(new PrivilegedAction<Overview>() {
            @Override
            public Overview run() {
                return Hooks.install(config, version);
            }
        });
    }

    /** The JDK reads its SDP file once, and would then ask today's kernels for sockets that they do not have. */
    private static void disarmSdp() {
        String file = System.clearProperty(SDP_PROPERTY);
        if (file == null) {
            return;
        }
        try {
            Class.forName("sun.net.NetHooks");
        } catch (ClassNotFoundException withoutSdp) {
            // Later JDKs have dropped it.
        } finally {
            System.setProperty(SDP_PROPERTY, file);
        }
    }

    private static String links() {
        try {
            List<String> devices = RdmaHost.devices();
            String missing = RdmaHost.missingLibrary();
            return missing == null
                    ? "shm, rdma (" + String.join(", ", devices) + ")"
                    : "shm (no rdma: " + missing + " is not installed)";
        } catch (Refusal refusal) {
            return "shm (no rdma: " + refusal.why().detail() + ")";
        }
    }

    private static String rules(Config config) {
        int count = config.rules().all().size();
        return config.file() == null
                ? "no rule file, so connections within this host may use shm, and none uses RDMA"
                : count + (count == 1 ? " rule" : " rules") + " from " + config.file();
    }
}
