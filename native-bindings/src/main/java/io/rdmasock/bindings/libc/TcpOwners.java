package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.AF_INET;
import static io.rdmasock.bindings.libc.LibcConstants.AF_INET6;
import static io.rdmasock.bindings.libc.LibcConstants.AF_NETLINK;
import static io.rdmasock.bindings.libc.LibcConstants.IPPROTO_TCP;
import static io.rdmasock.bindings.libc.LibcConstants.MSG_DONTWAIT;
import static io.rdmasock.bindings.libc.LibcConstants.NETLINK_SOCK_DIAG;
import static io.rdmasock.bindings.libc.LibcConstants.NLMSG_DONE;
import static io.rdmasock.bindings.libc.LibcConstants.NLM_F_DUMP;
import static io.rdmasock.bindings.libc.LibcConstants.NLM_F_REQUEST;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_CLOEXEC;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_DGRAM;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_DIAG_BY_FAMILY;
import static io.rdmasock.bindings.libc.LibcConstants.TCP_ESTABLISHED;
import static io.rdmasock.bindings.libc.LibcConstants.TCP_LISTEN;

import io.rdmasock.bindings.libc.LibcStructs.InetDiagMsg;
import io.rdmasock.bindings.libc.LibcStructs.InetDiagReq;
import io.rdmasock.bindings.libc.LibcStructs.NlMsgHdr;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** Asks the kernel which user holds a TCP socket of this network namespace. */
public final class TcpOwners {
    public static final int NOBODY = -1;

    private static final int NO_ANSWER = -2;

    /** In place of a field: asks for the socket's state, even if no process has it open. */
    private static final int STATE = -1;

    private static final int REQUEST_BYTES = NlMsgHdr.SIZE + InetDiagReq.SIZE;
    private static final int REPLY_BYTES = 4096;

    /** Set once sock_diag has shown that it knows TCP. */
    private static volatile boolean sockDiagWorks;

    private TcpOwners() {}

    /** The user whose process has that end of a connection open, or {@link #NOBODY}. */
    public static int ofConnection(InetSocketAddress local, InetSocketAddress remote) throws IOException {
        return find(local, remote, false);
    }

    /** The user whose listener takes connections to {@code local}, or {@link #NOBODY}. */
    public static int ofListener(InetSocketAddress local) throws IOException {
        return find(local, new InetSocketAddress(local.getAddress(), 0), true);
    }

    /** False if the kernel knows of no such connection. One that waits to be accepted counts. */
    public static boolean mayExist(InetSocketAddress local, InetSocketAddress remote) {
        return fromSockDiag(local, remote, false, STATE) != NOBODY;
    }

    /** Also false if the kernel has no sock_diag. A connection that waits to be accepted counts. */
    public static boolean isEstablished(InetSocketAddress local, InetSocketAddress remote) {
        return fromSockDiag(local, remote, false, STATE) == TCP_ESTABLISHED;
    }

    /** The inode of the listener that takes connections to {@code local}, or {@link #NOBODY} if it can't be found. */
    public static long inodeOfListener(InetSocketAddress local) {
        long inode = fromSockDiag(local, new InetSocketAddress(local.getAddress(), 0), true, InetDiagMsg.IDIAG_INODE);
        return inode == NO_ANSWER ? NOBODY : inode;
    }

    private static int find(InetSocketAddress local, InetSocketAddress remote, boolean listener) throws IOException {
        long owner = fromSockDiag(local, remote, listener, InetDiagMsg.IDIAG_UID);
        return owner != NO_ANSWER ? (int) owner : ProcNetTcp.owner(local, remote, listener);
    }

    /** Returns the unsigned number at the offset {@code field} of the kernel's answer. */
    private static long fromSockDiag(InetSocketAddress local, InetSocketAddress remote, boolean listener, int field) {
        int fd = LibC.C.socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
        if (fd < 0) {
            return NO_ANSWER;
        }
        try (NativeBuffer request = request(local, remote);
                NativeBuffer reply = new NativeBuffer(REPLY_BYTES)) {
            ByteBuffer found = reply.bytes();
            if (!ask(fd, request, reply)) {
                return NO_ANSWER;
            }
            if (found.getShort(NlMsgHdr.NLMSG_TYPE) != SOCK_DIAG_BY_FAMILY) {
                sockDiagWorks = sockDiagWorks || knowsProtocol(fd, IPPROTO_TCP);
                return sockDiagWorks ? NOBODY : NO_ANSWER;
            }
            int state = found.get(NlMsgHdr.SIZE + InetDiagMsg.IDIAG_STATE);
            boolean listens = state == TCP_LISTEN;
            if (field == STATE) {
                return listens ? NOBODY : state;
            }
            boolean open = found.getInt(NlMsgHdr.SIZE + InetDiagMsg.IDIAG_INODE) != 0;
            return open && listens == listener ? Integer.toUnsignedLong(found.getInt(NlMsgHdr.SIZE + field)) : NOBODY;
        } finally {
            LibC.C.close(fd);
        }
    }

    /**
     * A kernel without sock_diag answers as it does for a missing socket. A dump of the sockets in no state tells them
     * apart at once, whereas a search of /proc/net/tcp can take tens of milliseconds.
     */
    static boolean knowsProtocol(int netlink, int protocol) {
        InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (NativeBuffer request = request(any, any);
                NativeBuffer reply = new NativeBuffer(REPLY_BYTES)) {
            request.bytes()
                    .putShort(NlMsgHdr.NLMSG_FLAGS, (short) (NLM_F_REQUEST | NLM_F_DUMP))
                    .put(NlMsgHdr.SIZE + InetDiagReq.SDIAG_PROTOCOL, (byte) protocol)
                    .putInt(NlMsgHdr.SIZE + InetDiagReq.IDIAG_STATES, 0);
            return ask(netlink, request, reply)
                    && reply.bytes().getShort(NlMsgHdr.NLMSG_TYPE) == NLMSG_DONE
                    && reply.bytes().getInt(NlMsgHdr.SIZE) == 0;
        }
    }

    private static boolean ask(int netlink, NativeBuffer request, NativeBuffer reply) {
        return LibC.C.send(netlink, request.address(), REQUEST_BYTES, 0) >= 0
                && LibC.C.recv(netlink, reply.address(), REPLY_BYTES, MSG_DONTWAIT) >= NlMsgHdr.SIZE;
    }

    private static NativeBuffer request(InetSocketAddress local, InetSocketAddress remote) {
        NativeBuffer request = new NativeBuffer(REQUEST_BYTES);
        int body = NlMsgHdr.SIZE;
        int family = local.getAddress() instanceof Inet4Address ? AF_INET : AF_INET6;
        request.bytes()
                .putInt(NlMsgHdr.NLMSG_LEN, REQUEST_BYTES)
                .putShort(NlMsgHdr.NLMSG_TYPE, (short) SOCK_DIAG_BY_FAMILY)
                .putShort(NlMsgHdr.NLMSG_FLAGS, (short) NLM_F_REQUEST)
                .put(body + InetDiagReq.SDIAG_FAMILY, (byte) family)
                .put(body + InetDiagReq.SDIAG_PROTOCOL, (byte) IPPROTO_TCP)
                .putInt(body + InetDiagReq.IDIAG_STATES, -1)
                .putShort(body + InetDiagReq.ID__IDIAG_SPORT, Sockaddr.networkOrder(local.getPort()))
                .putShort(body + InetDiagReq.ID__IDIAG_DPORT, Sockaddr.networkOrder(remote.getPort()))
                .put(body + InetDiagReq.ID__IDIAG_SRC, local.getAddress().getAddress())
                .put(body + InetDiagReq.ID__IDIAG_DST, remote.getAddress().getAddress())
                .putLong(body + InetDiagReq.ID__IDIAG_COOKIE, -1);
        return request;
    }
}
