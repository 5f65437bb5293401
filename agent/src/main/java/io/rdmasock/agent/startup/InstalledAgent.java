package io.rdmasock.agent.startup;

import io.rdmasock.agent.rewrite.JdkRewriter;
import io.rdmasock.agent.rewrite.NettyRewriter;
import io.rdmasock.agent.rewrite.UnknownJdk;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.control.AgentStatus;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import org.jspecify.annotations.Nullable;

/** An agent whose hooks are active in this JVM. */
public final class InstalledAgent {
    private final AgentStatus status;
    private final Hooks hooks;
    private final JdkRewriter rewriter;

    InstalledAgent(AgentStatus status, Hooks hooks, JdkRewriter rewriter) {
        this.rewriter = rewriter;
        this.status = status;
        this.hooks = hooks;
    }

    public AgentStatus status() {
        return status;
    }

    /** Does to Netty what the setting "netty-nio" asks for. Returns whether Netty is steered to NIO. */
    boolean handleNetty(Settings settings, Instrumentation instrumentation) {
        if (settings.text(Setting.NETTY_NIO) == null) {
            instrumentation.addTransformer(NettyRewriter.hookingEpoll(new NettyActivation(instrumentation, hooks)));
            return false;
        }
        boolean steers = settings.isOn(Setting.NETTY_NIO);
        if (steers) {
            instrumentation.addTransformer(NettyRewriter.steeringToNio());
        }
        return steers;
    }

    /** Does what {@link #handleNetty} does, and takes over the listeners that are open already. */
    boolean joinRunningApplication(Settings settings, Instrumentation instrumentation) {
        hooks.expectOlderSockets();
        status.engine().reactor().needSoon();
        // Hooking Netty adds methods to its classes, which the JVM allows only while they load.
        for (Class<?> loaded : instrumentation.getAllLoadedClasses()) {
            if (NettyRewriter.isOfEpollTransport(loaded.getName().replace('.', '/'))) {
                // The process's open listeners may be Netty's, so each is taken over only when the JDK accepts on it.
                Log.line(
                        "the connections of Netty's epoll transport stay on TCP, since it was loaded before the agent");
                return false;
            }
        }
        try {
            hooks.adoptOpenListeners();
        } catch (IOException | LinkageError e) {
            Log.line("listeners that are open already take offers only after their next accept: " + e);
        }
        return handleNetty(settings, instrumentation);
    }

    /** Throws unless this JDK has every hook point. */
    public void rewriteAll() throws UnknownJdk {
        rewriter.rewriteAll();
    }

    /**
     * Runs the self-test on this thread, and returns what is wrong with the hooks, or null. Only for an agent that
     * makes no links, since the test before the first link must not run at the same time.
     *
     * @throws IOException if the test could not run
     */
    public @Nullable String testHooks() throws IOException {
        return HookSelfTest.run(hooks, true);
    }
}
