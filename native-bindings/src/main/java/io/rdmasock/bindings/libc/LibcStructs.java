package io.rdmasock.bindings.libc;

/** Layouts of the structs that libc and the kernel take, on 64-bit Linux. */
public final class LibcStructs {
    private LibcStructs() {}

    @CStruct("struct epoll_event")
    public static final class EpollEvent {
        // Packed on x86-64 alone.
        public static final int SIZE = "amd64".equals(System.getProperty("os.arch")) ? 12 : 16;
        public static final int EVENTS = 0;
        public static final int DATA__FD = SIZE - 8;

        private EpollEvent() {}
    }

    @CStruct("struct pollfd")
    public static final class PollFd {
        public static final int SIZE = 8;
        public static final int FD = 0;
        public static final int EVENTS = 4;
        public static final int REVENTS = 6;

        private PollFd() {}
    }

    @CStruct("struct iovec")
    public static final class IoVec {
        public static final int SIZE = 16;
        public static final int IOV_BASE = 0;
        public static final int IOV_LEN = 8;

        private IoVec() {}
    }

    @CStruct("struct msghdr")
    public static final class MsgHdr {
        public static final int SIZE = 56;
        public static final int MSG_NAME = 0;
        public static final int MSG_NAMELEN = 8;
        public static final int MSG_IOV = 16;
        public static final int MSG_IOVLEN = 24;
        public static final int MSG_CONTROL = 32;
        public static final int MSG_CONTROLLEN = 40;

        private MsgHdr() {}
    }

    @CStruct("struct cmsghdr")
    public static final class CmsgHdr {
        public static final int SIZE = 16;
        public static final int CMSG_LEN = 0;
        public static final int CMSG_LEVEL = 8;
        public static final int CMSG_TYPE = 12;

        private CmsgHdr() {}
    }

    @CStruct("struct in6_pktinfo")
    public static final class In6Pktinfo {
        public static final int SIZE = 20;
        public static final int IPI6_ADDR = 0;

        private In6Pktinfo() {}
    }

    @CStruct("struct in_pktinfo")
    public static final class InPktinfo {
        public static final int SIZE = 12;
        public static final int IPI_SPEC_DST = 4;

        private InPktinfo() {}
    }

    @CStruct("struct linger")
    public static final class Linger {
        public static final int SIZE = 8;
        public static final int L_ONOFF = 0;
        public static final int L_LINGER = 4;

        private Linger() {}
    }

    @CStruct("struct ucred")
    public static final class Ucred {
        public static final int SIZE = 12;
        public static final int PID = 0;
        public static final int UID = 4;

        private Ucred() {}
    }

    @CStruct("struct itimerspec")
    public static final class Itimerspec {
        public static final int SIZE = 32;
        public static final int IT_VALUE__TV_NSEC = 24;

        private Itimerspec() {}
    }

    @CStruct("struct rlimit")
    public static final class Rlimit {
        public static final int SIZE = 16;
        public static final int RLIM_CUR = 0;

        private Rlimit() {}
    }

    @CStruct("struct sockaddr_in")
    public static final class SockaddrIn {
        public static final int SIZE = 16;
        public static final int SIN_FAMILY = 0;
        public static final int SIN_PORT = 2;
        public static final int SIN_ADDR = 4;

        private SockaddrIn() {}
    }

    @CStruct("struct sockaddr_in6")
    public static final class SockaddrIn6 {
        public static final int SIZE = 28;
        public static final int SIN6_FAMILY = 0;
        public static final int SIN6_PORT = 2;
        public static final int SIN6_ADDR = 8;
        public static final int SIN6_SCOPE_ID = 24;

        private SockaddrIn6() {}
    }

    @CStruct("struct sockaddr_un")
    public static final class SockaddrUn {
        public static final int SIZE = 110;
        public static final int SUN_FAMILY = 0;
        public static final int SUN_PATH = 2;

        private SockaddrUn() {}
    }

    @CStruct("struct nlmsghdr")
    public static final class NlMsgHdr {
        public static final int SIZE = 16;
        public static final int NLMSG_LEN = 0;
        public static final int NLMSG_TYPE = 4;
        public static final int NLMSG_FLAGS = 6;

        private NlMsgHdr() {}
    }

    @CStruct("struct inet_diag_req_v2")
    public static final class InetDiagReq {
        public static final int SIZE = 56;
        public static final int SDIAG_FAMILY = 0;
        public static final int SDIAG_PROTOCOL = 1;
        public static final int IDIAG_STATES = 4;
        public static final int ID__IDIAG_SPORT = 8;
        public static final int ID__IDIAG_DPORT = 10;
        public static final int ID__IDIAG_SRC = 12;
        public static final int ID__IDIAG_DST = 28;
        public static final int ID__IDIAG_COOKIE = 48;

        private InetDiagReq() {}
    }

    @CStruct("struct inet_diag_msg")
    public static final class InetDiagMsg {
        public static final int SIZE = 72;
        public static final int IDIAG_STATE = 1;
        public static final int IDIAG_UID = 64;
        public static final int IDIAG_INODE = 68;

        private InetDiagMsg() {}
    }
}
