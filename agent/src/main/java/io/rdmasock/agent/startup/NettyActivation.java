package io.rdmasock.agent.startup;

import io.rdmasock.agent.netty.NettyHooks;
import io.rdmasock.agent.rewrite.NettyBridge;
import io.rdmasock.agent.rewrite.NettyRewriter;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.security.AccessController;
import java.security.PrivilegedActionException;
import java.security.PrivilegedExceptionAction;

/** Loads the agent's code for Netty when the first of Netty's native classes loads. Guarded by itself. */
final class NettyActivation implements NettyRewriter.Activation, PrivilegedExceptionAction<Boolean> {
    private final Instrumentation instrumentation;
    private final Hooks hooks;

    NettyActivation(Instrumentation instrumentation, Hooks hooks) {
        this.instrumentation = instrumentation;
        this.hooks = hooks;
    }

    /** Privileged, since it runs on the application's thread. */
    @Override
    @SuppressWarnings("removal")
    public synchronized void activate() throws PrivilegedActionException {
        if (!hooks.servesNetty) {
            hooks.servesNetty = AccessController.doPrivileged(this);
        }
    }

    @Override
    public Boolean run() throws IOException, ReflectiveOperationException {
        NettyBridge.define(instrumentation);
        NettyHooks.activate(hooks, hooks.epollSets, hooks.tcpOnly);
        return true;
    }
}
