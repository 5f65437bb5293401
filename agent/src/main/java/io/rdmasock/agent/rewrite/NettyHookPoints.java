package io.rdmasock.agent.rewrite;

import static io.rdmasock.agent.rewrite.NettyHookPoint.CALLER;
import static io.rdmasock.agent.rewrite.NettyHookPoint.at;

import java.util.List;
import java.util.Set;

/**
 * The native methods through which Netty's epoll transport reaches the kernel. A Netty with one that is not listed here
 * is left alone, since that method might read or write past a link.
 */
public final class NettyHookPoints {
    /** The field that shows that a class was rewritten. */
    public static final String MARKER = "rdmaSock$rewritten";

    static final String DESCRIPTOR = "/channel/unix/FileDescriptor";
    static final String SOCKET = "/channel/unix/Socket";
    static final String LINUX_SOCKET = "/channel/epoll/LinuxSocket";
    static final String NATIVE = "/channel/epoll/Native";

    /** Without Netty's prefix, which shading changes. */
    public static final List<String> CLASSES = List.of(DESCRIPTOR, SOCKET, LINUX_SOCKET, NATIVE);

    /** Options and properties of a socket. */
    private static final List<String> HARMLESS_PREFIXES = List.of("get", "set", "is", "new", "bind", "join", "leave");

    /** These touch no TCP stream. Netty calls sendTo without flags, recvFrom and disconnect only for datagrams. */
    private static final Set<String> HARMLESS =
            Set.of(("open initialize registerUnix msgFastopen sizeofEpollEvent offsetofEpollData epollCreate"
                            + " eventFd eventFdRead eventFdWrite timerFd timerFdRead timerFdSetTime"
                            + " localAddress remoteAddress localDomainSocketAddress remoteDomainSocketAddress"
                            + " localVSockAddress remoteVSockAddress connectDomainSocket connectVSock disconnect recvFd"
                            + " sendTo sendToAddress sendToAddresses sendToDomainSocket sendToAddressDomainSocket"
                            + " sendToAddressesDomainSocket recvFrom recvFromAddress recvFromDomainSocket"
                            + " recvFromAddressDomainSocket sendmmsg0 recvmmsg0 recvmsg0")
                    .split(" ", -1));

    private NettyHookPoints() {}

    static boolean isHarmless(String nativeMethod) {
        for (String prefix : HARMLESS_PREFIXES) {
            if (nativeMethod.startsWith(prefix)) {
                return true;
            }
        }
        return HARMLESS.contains(nativeMethod);
    }

    /** Every Netty has these. */
    static List<NettyHookPoint> required(String inClass) {
        return switch (inClass) {
            case DESCRIPTOR ->
                List.of(
                        at("close(I)I").before("close", 0),
                        at("read(ILjava/nio/ByteBuffer;II)I").before("read", 0, 1, 2, 3),
                        at("readAddress(IJII)I").before("read", 0, 1, 2, 3),
                        at("write(ILjava/nio/ByteBuffer;II)I").before("write", 0, 1, 2, 3),
                        at("writeAddress(IJII)I").before("write", 0, 1, 2, 3),
                        at("writev(I[Ljava/nio/ByteBuffer;IIJ)J").before("writev", 0, 1, 2, 3, 4),
                        at("writevAddresses(IJI)J").before("writev", 0, 1, 2));
            case SOCKET ->
                List.of(
                        at("connect(IZ[BII)I").after("afterConnect", CALLER, 0, 2, 3, 4),
                        at("finishConnect(I)I").after("afterFinishConnect", 0),
                        at("listen(II)I").after("afterListen", CALLER, 0),
                        at("accept(I[B)I").after("afterAccept", 0),
                        at("shutdown(IZZ)I").before("shutdown", 0, 1, 2),
                        at("sendFd(II)I").before("sendFd", 1));
            case LINUX_SOCKET ->
                List.of(at("sendFile(IL/channel/DefaultFileRegion;JJJ)J")
                        .before("sendFile", 0, 1, 2, 3, 4)
                        .after("afterSendFile", 0));
            default ->
                List.of(
                        at("epollCtlAdd0(III)I").before("epollAdd", CALLER, 0, 1, 2),
                        at("epollCtlMod0(III)I").before("epollModify", CALLER, 0, 1, 2),
                        at("epollCtlDel0(II)I").before("epollDelete", CALLER, 0, 1),
                        at("epollWait(IJII)I").before("epollWait", 0, 1, 2, 3).after("afterEpollWait", 0, 1, 2));
        };
    }

    /** Only some releases have these. */
    static List<NettyHookPoint> optional(String inClass) {
        return switch (inClass) {
            case SOCKET ->
                List.of(
                        at("recv(ILjava/nio/ByteBuffer;II)I").before("read", 0, 1, 2, 3),
                        at("recvAddress(IJII)I").before("read", 0, 1, 2, 3),
                        at("send(ILjava/nio/ByteBuffer;II)I").before("write", 0, 1, 2, 3),
                        at("sendAddress(IJII)I").before("write", 0, 1, 2, 3),
                        fastOpen("sendTo(IZLjava/nio/ByteBuffer;II[BIII)I", 5),
                        fastOpen("sendToAddress(IZJII[BIII)I", 5),
                        fastOpen("sendToAddresses(IZJI[BIII)I", 4));
            case LINUX_SOCKET -> List.of(at("setTcpMd5Sig(IZ[BI[B)V").after("afterSetTcpMd5Sig", 0, 4));
            case NATIVE ->
                List.of(
                        at("splice0(IJIJJ)I").before("splice", 0, 2, 4),
                        at("epollBusyWait0(IJI)I").before("epollPoll", 0, 1, 2).after("afterEpollWait", 0, 1, 2),
                        at("epollWait0(IJIIII)I")
                                .before("epollWaitWithTimer", 0, 1, 2)
                                .after("afterEpollWait", 0, 1, 2),
                        at("epollWait0(IJIIIIJ)J")
                                .before("epollWaitPacked", 0, 1, 2, 4, 5)
                                .after("afterEpollWaitPacked", 0, 1, 2));
            default -> List.of();
        };
    }

    /** The address is followed by its scope, the port and the flags. */
    private static NettyHookPoint fastOpen(String method, int address) {
        return at(method)
                .before("sendTo", CALLER, address, address + 1, address + 2, address + 3)
                .after("afterSendTo", CALLER, 0, address, address + 1, address + 2, address + 3);
    }
}
