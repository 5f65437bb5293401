package io.rdmasock.agent.netty;

import static java.util.Objects.requireNonNull;

import io.rdmasock.agent.rewrite.NettyHookPoints;
import io.rdmasock.agent.rewrite.NettyRewriter;
import java.security.AccessController;
import java.security.PrivilegedAction;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockRaw;

/**
 * One copy of Netty, of which a JVM can have several under different prefixes and class loaders. Its classes are
 * rewritten one by one as they load, so its sockets may be selected only once all of them are known to be rewritten.
 */
final class NettyLibrary {
    private static final String REGION = ".channel.DefaultFileRegion";
    private static final String EPOLL = ".channel.epoll.";
    private static final String IO_URING = ".channel.uring.";

    private static final ClassValue<Boolean> IS_HOOKED = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> caller) {
            return privileged(() -> isEpollWithAllHooks(caller));
        }
    };

    private static final ClassValue<RdmaSockRaw.RegionFields> REGION_FIELDS = new ClassValue<>() {
        @Override
        protected RdmaSockRaw.RegionFields computeValue(Class<?> region) {
            Class<?> parent = region.getSuperclass();
            // An application may extend Netty's class.
            return parent == null || region.getName().endsWith(REGION)
                    ? privileged(() -> fieldsOf(region))
                    : get(parent);
        }
    };

    private NettyLibrary() {}

    /** False also for io_uring's sockets, which share some classes with epoll's but read and write past them. */
    static boolean isHookedEpoll(Class<?> caller) {
        return IS_HOOKED.get(caller);
    }

    static RdmaSockRaw.RegionFields regionFields(Object region) {
        return REGION_FIELDS.get(region.getClass());
    }

    /** Whether the Netty of an io_uring class has a working epoll transport too. */
    static boolean hasEpollBeside(Class<?> ioUring) {
        String prefix = prefixOf(ioUring, IO_URING);
        try {
            return prefix != null
                    && (Boolean) Class.forName(
                                    prefix.replace(".incubator", "") + EPOLL + "Epoll", true, ioUring.getClassLoader())
                            .getMethod("isAvailable")
                            .invoke(null);
        } catch (ReflectiveOperationException | LinkageError noEpoll) {
            return false;
        }
    }

    private static boolean isEpollWithAllHooks(Class<?> caller) {
        String prefix = prefixOf(caller, EPOLL);
        if (prefix == null) {
            return false;
        }
        String name = prefix + REGION;
        try {
            new RdmaSockRaw.RegionFields(Class.forName(name, false, caller.getClassLoader()));
            for (String ending : NettyHookPoints.CLASSES) {
                name = prefix + ending.replace('/', '.');
                requireNonNull(
                        Class.forName(name, false, caller.getClassLoader()).getDeclaredField(NettyHookPoints.MARKER));
            }
            return true;
        } catch (ReflectiveOperationException | LinkageError e) {
            NettyRewriter.warnOfUnknownNetty(name, "it is not as expected, or was loaded before the agent");
            return false;
        }
    }

    private static RdmaSockRaw.RegionFields fieldsOf(Class<?> region) {
        try {
            return new RdmaSockRaw.RegionFields(region);
        } catch (NoSuchFieldException e) {
            throw new IllegalStateException("a socket was selected although " + region + " is unknown", e);
        }
    }

    private static @Nullable String prefixOf(Class<?> type, String inPackage) {
        int end = type.getName().lastIndexOf(inPackage);
        return end < 0 ? null : type.getName().substring(0, end);
    }

    @SuppressWarnings("removal")
    private static <T> T privileged(PrivilegedAction<T> action) {
        return AccessController.doPrivileged(action);
    }
}
