package io.rdmasock.agent.rewrite;

import io.rdmasock.core.common.Log;
import java.lang.instrument.ClassFileTransformer;
import java.security.PrivilegedActionException;
import java.security.ProtectionDomain;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the classes of Netty's native transports as they load, under any shaded prefix. Safe for any thread. */
public final class NettyRewriter implements ClassFileTransformer {
    private static final List<String> EPOLL_PROBE = List.of("/channel/epoll/Epoll");
    private static final List<String> EPOLL_CHANNEL = List.of("/channel/epoll/AbstractEpollChannel");
    private static final List<String> IO_URING_PROBES = List.of("/channel/uring/IoUring", "/channel/uring/IOUring");
    private static final List<String> IO_URING_CHANNELS =
            List.of("/channel/uring/AbstractIoUringChannel", "/channel/uring/AbstractIOUringChannel");

    /** Makes the hooks ready for a rewritten class's calls. It is called before each rewrite. */
    public interface Activation {
        void activate() throws PrivilegedActionException;
    }

    /** Null if Netty is steered to NIO. */
    private final @Nullable Activation activation;

    private NettyRewriter(@Nullable Activation activation) {
        this.activation = activation;
    }

    /** Hooks the epoll transport, and steers io_uring to it. */
    public static NettyRewriter hookingEpoll(Activation activation) {
        return new NettyRewriter(activation);
    }

    /** Makes all native transports seem unavailable. */
    public static NettyRewriter steeringToNio() {
        return new NettyRewriter(null);
    }

    public static boolean isOfEpollTransport(String className) {
        return endingOf(className, NettyHookPoints.CLASSES) != null;
    }

    /** Says it once for the whole JVM. */
    public static void warnOfUnknownNetty(String className, String fault) {
        Log.once(
                "netty",
                "the connections of Netty's epoll transport stay on TCP, because of its class "
                        + className.replace('/', '.') + ": " + fault
                        + "; \"set netty-nio true\" steers Netty to NIO, which links can carry");
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String className,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] classFile) {
        if (className == null || !className.contains("/channel/") || loader == NettyRewriter.class.getClassLoader()) {
            return null;
        }
        try {
            return activation == null ? steerToNio(className, classFile) : hookEpoll(className, classFile, activation);
        } catch (PrivilegedActionException | RuntimeException | LinkageError e) {
            // The JVM ignores a transformer's exception.
            warnOfUnknownNetty(className, e instanceof IllegalArgumentException ? "" + e.getMessage() : e.toString());
            return null;
        }
    }

    private static byte @Nullable [] steerToNio(String className, byte[] classFile) {
        if (endingOf(className, EPOLL_PROBE) != null || endingOf(className, IO_URING_PROBES) != null) {
            return NettySteering.makeUnavailable(classFile, className, false);
        }
        boolean isChannel =
                endingOf(className, EPOLL_CHANNEL) != null || endingOf(className, IO_URING_CHANNELS) != null;
        return isChannel ? NettySteering.warnOnFirstUse(classFile) : null;
    }

    private static byte @Nullable [] hookEpoll(String className, byte[] classFile, Activation activation)
            throws PrivilegedActionException {
        if (endingOf(className, IO_URING_CHANNELS) != null) {
            return NettySteering.warnOnFirstUse(classFile);
        }
        if (endingOf(className, IO_URING_PROBES) != null) {
            activation.activate();
            return NettySteering.makeUnavailable(classFile, className, true);
        }
        String ending = endingOf(className, NettyHookPoints.CLASSES);
        if (ending == null) {
            return null;
        }
        byte[] rewritten = NettyCallSites.rewrite(classFile, className, ending);
        activation.activate();
        return rewritten;
    }

    private static @Nullable String endingOf(String className, List<String> endings) {
        for (String ending : endings) {
            if (className.endsWith(ending)) {
                return ending;
            }
        }
        return null;
    }
}
