package io.rdmasock.agent.startup;

import java.io.FileDescriptor;
import java.lang.reflect.Method;
import java.security.AccessController;
import java.security.PrivilegedAction;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockJdk;

/**
 * Has the kernel keep the SYN of each connection to a listener, by which a link's peer is recognised. It uses the JDK's
 * own setsockopt, because a server accepts before the agent has loaded native code. Safe for any thread.
 */
final class SynSaving implements PrivilegedAction<@Nullable Void> {
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_SAVE_SYN = 27;

    private final int listenerFd;

    private SynSaving(int listenerFd) {
        this.listenerFd = listenerFd;
    }

    @SuppressWarnings("removal")
    static void enable(int listenerFd) {
        AccessController.doPrivileged(new SynSaving(listenerFd));
    }

    @Override
    public @Nullable Void run() {
        try {
            Method setOption = Class.forName("sun.nio.ch.Net")
                    .getDeclaredMethod(
                            "setIntOption0",
                            FileDescriptor.class,
                            boolean.class,
                            int.class,
                            int.class,
                            int.class,
                            boolean.class);
            setOption.setAccessible(true);
            setOption.invoke(null, RdmaSockJdk.descriptor(listenerFd), false, IPPROTO_TCP, TCP_SAVE_SYN, 1, false);
        } catch (ReflectiveOperationException unsupported) {
            // The streams are then identified by their payload.
        }
        return null;
    }
}
