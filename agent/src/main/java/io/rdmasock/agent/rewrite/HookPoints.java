package io.rdmasock.agent.rewrite;

import static io.rdmasock.agent.rewrite.HookPoint.EPFD;
import static io.rdmasock.agent.rewrite.HookPoint.FD;
import static io.rdmasock.agent.rewrite.HookPoint.Kind.AFTER_CALL;
import static io.rdmasock.agent.rewrite.HookPoint.Kind.AHEAD_OF_METHOD;
import static io.rdmasock.agent.rewrite.HookPoint.Kind.AT_RETURN;
import static io.rdmasock.agent.rewrite.HookPoint.Kind.AT_THROW;
import static io.rdmasock.agent.rewrite.HookPoint.Kind.BEFORE_CALL;
import static io.rdmasock.agent.rewrite.HookPoint.THIS;
import static io.rdmasock.agent.rewrite.HookPoint.replace;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Every place where the JDK's TCP code reaches the kernel. Each has to be found, or nothing is diverted. */
final class HookPoints {
    static final String PACKAGE = "sun/nio/ch/";

    private static final int FIRST_JDK_WITH_VIRTUAL_THREADS = 21;

    private static final int FIRST_JDK_WHOSE_WRITE_IS_A_JFR_WRAPPER = 22;

    private static final HookPoint ACCEPT = replace("Net.accept");
    private static final HookPoint AVAILABLE = replace("Net.available");
    private static final HookPoint BLOCKING = replace("IOUtil.configureBlocking");
    private static final HookPoint CLOSE = replace("NativeDispatcher.close");
    private static final HookPoint CONNECT = replace("Net.connect");
    private static final HookPoint CONNECT_TIMEOUT = HookPoint.of(
                    AT_THROW, "connectTimedOut", FD, "timedFinishConnect", "finishTimedConnect")
            .optional();
    private static final HookPoint FINISH_CONNECT = replace("Net.pollConnectNow");
    private static final HookPoint LISTEN = replace("Net.listen");
    private static final HookPoint POLL = replace("Net.poll");
    private static final HookPoint PRE_CLOSE = HookPoint.of(BEFORE_CALL, "preClose", FD, "NativeDispatcher.preClose");
    private static final HookPoint READ = replace("IOUtil.read");
    private static final HookPoint SHUTDOWN = replace("Net.shutdown");

    private static final HookPoint SENDFILE = new HookPoint(
            HookPoint.Kind.REPLACE_CALL,
            List.of("FileChannelImpl.transferTo0", "FileDispatcher.transferTo"),
            null,
            List.of(THIS, HookPoint.ALIGNMENT, HookPoint.ORIGINAL));

    private static final HookPoint EPOLL_CLOSE = replace("FileDispatcherImpl.closeIntFD");
    private static final HookPoint EPOLL_CREATE = replace("EPoll.create");
    private static final HookPoint EPOLL_CTL = replace("EPoll.ctl");
    private static final HookPoint EPOLL_WAIT = replace("EPoll.wait");

    private HookPoints() {}

    /** Returns the hook points, keyed by the simple name of the class that holds them. */
    static Map<String, List<HookPoint>> forJdk(int feature) {
        Map<String, List<HookPoint>> hookPoints = new LinkedHashMap<>();
        addSockets(hookPoints, feature);
        hookPoints.put("ServerSocketChannelImpl", List.of(replace("Net.listen", THIS), ACCEPT, BLOCKING, CLOSE));
        hookPoints.put("AsynchronousServerSocketChannelImpl", List.of(LISTEN));
        hookPoints.put("UnixAsynchronousServerSocketChannelImpl", List.of(ACCEPT, CLOSE));
        hookPoints.put(
                "EPollSelectorImpl",
                List.of(
                        EPOLL_CREATE,
                        EPOLL_CTL,
                        EPOLL_WAIT,
                        EPOLL_CLOSE,
                        HookPoint.of(AFTER_CALL, "selectorWoken", EPFD, "EventFD.set")));
        hookPoints.put("EPollPort", List.of(EPOLL_CREATE, EPOLL_CTL, EPOLL_CLOSE));
        hookPoints.put("EPollPort$EventHandlerTask", List.of(EPOLL_WAIT));
        if (feature >= FIRST_JDK_WITH_VIRTUAL_THREADS) {
            // Only later JDKs ever close a poller.
            hookPoints.put("EPollPoller", List.of(EPOLL_CREATE, EPOLL_CTL, EPOLL_WAIT, EPOLL_CLOSE.optional()));
        }
        hookPoints.put("PollSelectorProvider", List.of(HookPoint.of(AT_RETURN, "pollSelectorInUse", null, "<init>")));
        hookPoints.put(
                "FileChannelImpl",
                List.of(
                        HookPoint.of(
                                AHEAD_OF_METHOD, "noteTransferTarget", null, "transferToDirectly", "transferToDirect"),
                        SENDFILE));
        return hookPoints;
    }

    private static void addSockets(Map<String, List<HookPoint>> hookPoints, int feature) {
        List<HookPoint> common =
                List.of(CONNECT, CONNECT_TIMEOUT, FINISH_CONNECT, BLOCKING, AVAILABLE, PRE_CLOSE, CLOSE);
        List<HookPoint> socket = new ArrayList<>(common);
        Collections.addAll(
                socket,
                LISTEN,
                ACCEPT,
                POLL,
                replace("Net.shutdown", HookPoint.STATE),
                replace("Net.sendOOB"),
                HookPoint.aheadOf("write([BII)V", "writeAtOnce", FD, HookPoint.WRITE_LOCK, HookPoint.STATE),
                HookPoint.of(AHEAD_OF_METHOD, "tryRead", null, "tryRead"),
                HookPoint.of(AHEAD_OF_METHOD, "tryWrite", null, "tryWrite"));
        hookPoints.put("NioSocketImpl", socket);

        List<HookPoint> channel = new ArrayList<>(common);
        Collections.addAll(
                channel,
                SHUTDOWN,
                READ,
                replace("IOUtil.write", THIS),
                replace("Net.sendOOB", THIS),
                HookPoint.aheadOf(
                        (feature >= FIRST_JDK_WHOSE_WRITE_IS_A_JFR_WRAPPER ? "implWrite" : "write")
                                + "(Ljava/nio/ByteBuffer;)I",
                        "writeAtOnce",
                        THIS,
                        HookPoint.WRITE_LOCK),
                HookPoint.of(AHEAD_OF_METHOD, "tryRead", FD, "tryRead"),
                HookPoint.of(AHEAD_OF_METHOD, "tryWrite", FD, "tryWrite"));
        hookPoints.put("SocketChannelImpl", channel);
        List<HookPoint> selectable = new ArrayList<>(List.of(POLL));
        hookPoints.put("SelChImpl", selectable);
        if (feature >= FIRST_JDK_WITH_VIRTUAL_THREADS) {
            socket.add(HookPoint.aheadOf("park(Ljava/io/FileDescriptor;IJ)V", "spinBeforePark")
                    .optional());
            selectable.add(
                    HookPoint.aheadOf("park(IJ)V", "spinBeforePark", THIS).optional());
        }

        hookPoints.put("AsynchronousSocketChannelImpl", List.of(SHUTDOWN));
        hookPoints.put(
                "UnixAsynchronousSocketChannelImpl",
                List.of(
                        CONNECT,
                        READ,
                        replace("IOUtil.write"),
                        CLOSE,
                        HookPoint.of(
                                AFTER_CALL, "checkConnect", FD, "UnixAsynchronousSocketChannelImpl.checkConnect")));
    }
}
