package io.rdmasock.agent.rewrite;

import static io.rdmasock.agent.rewrite.Site.EPFD;
import static io.rdmasock.agent.rewrite.Site.FD;
import static io.rdmasock.agent.rewrite.Site.Kind.AFTER_CALL;
import static io.rdmasock.agent.rewrite.Site.Kind.AHEAD_OF_METHOD;
import static io.rdmasock.agent.rewrite.Site.Kind.AT_RETURN;
import static io.rdmasock.agent.rewrite.Site.Kind.BEFORE_CALL;
import static io.rdmasock.agent.rewrite.Site.THIS;
import static io.rdmasock.agent.rewrite.Site.replace;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Every place where the JDK's TCP code reaches the kernel. Each has to be found, or nothing is diverted. */
final class Sites {
    static final String PACKAGE = "sun/nio/ch/";

    private static final int FIRST_JDK_WITH_VIRTUAL_THREADS = 21;

    private static final int FIRST_JDK_WHOSE_WRITE_IS_A_JFR_WRAPPER = 22;

    private static final Site ACCEPT = replace("Net.accept");
    private static final Site AVAILABLE = replace("Net.available");
    private static final Site BLOCKING = replace("IOUtil.configureBlocking");
    private static final Site CLOSE = replace("NativeDispatcher.close");
    private static final Site CONNECT = replace("Net.connect");
    private static final Site FINISH_CONNECT = replace("Net.pollConnectNow");
    private static final Site LISTEN = replace("Net.listen");
    private static final Site POLL = replace("Net.poll");
    private static final Site PRE_CLOSE = Site.of(BEFORE_CALL, "preClose", FD, "NativeDispatcher.preClose");
    private static final Site READ = replace("IOUtil.read");
    private static final Site SHUTDOWN = replace("Net.shutdown");

    private static final Site EPOLL_CLOSE = replace("FileDispatcherImpl.closeIntFD");
    private static final Site EPOLL_CREATE = replace("EPoll.create");
    private static final Site EPOLL_CTL = replace("EPoll.ctl");
    private static final Site EPOLL_WAIT = replace("EPoll.wait");

    private Sites() {}

    /** By the simple name of the class that holds them. */
    static Map<String, List<Site>> forJdk(int feature) {
        Map<String, List<Site>> sites = new LinkedHashMap<>();
        addSockets(sites, feature);
        sites.put("ServerSocketChannelImpl", List.of(replace("Net.listen", THIS), ACCEPT, BLOCKING, CLOSE));
        sites.put("AsynchronousServerSocketChannelImpl", List.of(LISTEN));
        sites.put("UnixAsynchronousServerSocketChannelImpl", List.of(ACCEPT, CLOSE));
        sites.put(
                "EPollSelectorImpl",
                List.of(
                        EPOLL_CREATE,
                        EPOLL_CTL,
                        EPOLL_WAIT,
                        EPOLL_CLOSE,
                        Site.of(AFTER_CALL, "selectorWoken", EPFD, "EventFD.set")));
        sites.put("EPollPort", List.of(EPOLL_CREATE, EPOLL_CTL, EPOLL_CLOSE));
        sites.put("EPollPort$EventHandlerTask", List.of(EPOLL_WAIT));
        if (feature >= FIRST_JDK_WITH_VIRTUAL_THREADS) {
            sites.put("EPollPoller", List.of(EPOLL_CREATE, EPOLL_CTL, EPOLL_WAIT));
        }
        sites.put("PollSelectorProvider", List.of(Site.of(AT_RETURN, "pollSelectorInUse", null, "<init>")));
        sites.put(
                "FileChannelImpl",
                List.of(Site.of(AHEAD_OF_METHOD, "transferTo", THIS, "transferToDirectly", "transferToDirect")));
        return sites;
    }

    private static void addSockets(Map<String, List<Site>> sites, int feature) {
        List<Site> common = List.of(CONNECT, FINISH_CONNECT, BLOCKING, AVAILABLE, SHUTDOWN, PRE_CLOSE, CLOSE);
        List<Site> socket = new ArrayList<>(common);
        Collections.addAll(
                socket,
                LISTEN,
                ACCEPT,
                POLL,
                replace("Net.sendOOB"),
                Site.aheadOf("write([BII)V", "writeAtOnce", FD, Site.WRITE_LOCK, Site.STATE),
                Site.of(AHEAD_OF_METHOD, "tryRead", null, "tryRead"),
                Site.of(AHEAD_OF_METHOD, "tryWrite", null, "tryWrite"));
        sites.put("NioSocketImpl", socket);

        List<Site> channel = new ArrayList<>(common);
        Collections.addAll(
                channel,
                READ,
                replace("IOUtil.write", THIS),
                replace("Net.sendOOB", THIS),
                Site.aheadOf(
                        (feature >= FIRST_JDK_WHOSE_WRITE_IS_A_JFR_WRAPPER ? "implWrite" : "write")
                                + "(Ljava/nio/ByteBuffer;)I",
                        "writeAtOnce",
                        THIS,
                        Site.WRITE_LOCK),
                Site.of(AHEAD_OF_METHOD, "tryRead", FD, "tryRead"),
                Site.of(AHEAD_OF_METHOD, "tryWrite", FD, "tryWrite"));
        sites.put("SocketChannelImpl", channel);
        sites.put("SelChImpl", List.of(POLL));

        sites.put("AsynchronousSocketChannelImpl", List.of(SHUTDOWN));
        sites.put(
                "UnixAsynchronousSocketChannelImpl",
                List.of(
                        CONNECT,
                        READ,
                        replace("IOUtil.write"),
                        CLOSE,
                        Site.of(BEFORE_CALL, "checkConnect", FD, "UnixAsynchronousSocketChannelImpl.checkConnect")));
    }
}
