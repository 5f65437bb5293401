package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.AF_INET;
import static io.rdmasock.bindings.libc.LibcConstants.AF_INET6;
import static io.rdmasock.bindings.libc.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.libc.LibcConstants.IPPROTO_IP;
import static io.rdmasock.bindings.libc.LibcConstants.IPPROTO_IPV6;
import static io.rdmasock.bindings.libc.LibcConstants.IPV6_PKTINFO;
import static io.rdmasock.bindings.libc.LibcConstants.IPV6_V6ONLY;
import static io.rdmasock.bindings.libc.LibcConstants.IP_PKTINFO;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_CLOEXEC;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_DGRAM;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_NONBLOCK;

import io.rdmasock.bindings.libc.LibcStructs.CmsgHdr;
import io.rdmasock.bindings.libc.LibcStructs.In6Pktinfo;
import io.rdmasock.bindings.libc.LibcStructs.InPktinfo;
import io.rdmasock.bindings.libc.LibcStructs.IoVec;
import io.rdmasock.bindings.libc.LibcStructs.MsgHdr;
import io.rdmasock.bindings.libc.LibcStructs.SockaddrIn6;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A UDP socket on which no call blocks. The JDK's would start its network code, and has no descriptor for an epoll set. */
public final class UdpSocket implements AutoCloseable {
    // One block holds a call's arguments:  | msghdr | iovec | cmsghdr, pktinfo, pad | data |
    private static final int VECTOR = MsgHdr.SIZE;
    private static final int CONTROL = VECTOR + IoVec.SIZE;
    private static final int DATA = CONTROL + CmsgHdr.SIZE + In6Pktinfo.SIZE + Integer.BYTES;

    private final int fd;
    private boolean isClosed;

    @SuppressWarnings("ArrayRecordComponent")
    public record Datagram(byte[] bytes, InetSocketAddress sender) {}

    /** IPv6's wildcard address takes IPv4 too, as it does in Java. */
    public UdpSocket(InetAddress address, int port) throws NativeException {
        boolean isV6 = address instanceof Inet6Address;
        fd = Errno.check(
                "socket", LibC.C.socket(isV6 ? AF_INET6 : AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
        try (NativeBuffer local = Sockaddr.of(address, port);
                NativeBuffer zero = new NativeBuffer(Integer.BYTES)) {
            if (isV6) {
                LibC.C.setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, zero.address(), Integer.BYTES);
            }
            Errno.check("bind", LibC.C.bind(fd, local.address(), SockaddrIn6.SIZE));
        } catch (Throwable error) {
            LibC.C.close(fd);
            throw error;
        }
    }

    public int fd() {
        return fd;
    }

    /** From here on only this peer's datagrams arrive, and its ICMP errors fail the next call. */
    public void connect(InetSocketAddress peer) throws NativeException {
        try (NativeBuffer remote = Sockaddr.of(peer.getAddress(), peer.getPort())) {
            Errno.check("connect", LibC.C.connect(fd, remote.address(), SockaddrIn6.SIZE));
        }
    }

    /** The source is one of this host's addresses, of the receiver's family. */
    public void send(byte[] bytes, InetAddress source, InetSocketAddress receiver) throws NativeException {
        boolean isV6 = source instanceof Inet6Address;
        int controlBytes = CmsgHdr.SIZE + (isV6 ? In6Pktinfo.SIZE : InPktinfo.SIZE);
        try (NativeBuffer name = Sockaddr.of(receiver.getAddress(), receiver.getPort());
                NativeBuffer call = arguments(name, bytes.length)) {
            call.bytes()
                    .put(DATA, bytes)
                    .putLong(MsgHdr.MSG_CONTROL, call.address() + CONTROL)
                    .putLong(MsgHdr.MSG_CONTROLLEN, controlBytes)
                    .putLong(CONTROL + CmsgHdr.CMSG_LEN, controlBytes)
                    .putInt(CONTROL + CmsgHdr.CMSG_LEVEL, isV6 ? IPPROTO_IPV6 : IPPROTO_IP)
                    .putInt(CONTROL + CmsgHdr.CMSG_TYPE, isV6 ? IPV6_PKTINFO : IP_PKTINFO)
                    .put(
                            CONTROL + CmsgHdr.SIZE + (isV6 ? In6Pktinfo.IPI6_ADDR : InPktinfo.IPI_SPEC_DST),
                            source.getAddress());
            Errno.check("sendmsg", LibC.C.sendmsg(fd, call.address(), 0));
        }
    }

    /** Returns null if nothing has arrived. Bytes past the limit are dropped. */
    public @Nullable Datagram receive(int limit) throws IOException {
        try (NativeBuffer name = new NativeBuffer(SockaddrIn6.SIZE);
                NativeBuffer call = arguments(name, limit)) {
            int length = Errno.orNegated(LibC.C.recvmsg(fd, call.address(), 0));
            if (length == -EAGAIN) {
                return null;
            }
            if (length < 0) {
                throw new NativeException("recvmsg", -length);
            }
            byte[] bytes = new byte[length];
            call.bytes().get(DATA, bytes);
            return new Datagram(bytes, Sockaddr.endAt(name.address()));
        }
    }

    private static NativeBuffer arguments(NativeBuffer name, int dataBytes) {
        NativeBuffer call = new NativeBuffer(DATA + dataBytes);
        call.bytes()
                .putLong(MsgHdr.MSG_NAME, name.address())
                .putInt(MsgHdr.MSG_NAMELEN, SockaddrIn6.SIZE)
                .putLong(MsgHdr.MSG_IOV, call.address() + VECTOR)
                .putLong(MsgHdr.MSG_IOVLEN, 1)
                .putLong(VECTOR + IoVec.IOV_BASE, call.address() + DATA)
                .putLong(VECTOR + IoVec.IOV_LEN, dataBytes);
        return call;
    }

    /** A second call does nothing. One thread at a time may call this. */
    @Override
    public void close() {
        if (!isClosed) {
            isClosed = true;
            LibC.C.close(fd);
        }
    }
}
