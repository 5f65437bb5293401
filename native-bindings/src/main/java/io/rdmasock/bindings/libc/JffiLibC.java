package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.Functions.call;

import com.kenai.jffi.LastError;
import com.kenai.jffi.Library;

/**
 * Calls libc through jffi, the layer under jnr-ffi. jnr-ffi would generate this class at run time, which costs every
 * JVM over half a second of CPU. Safe for any thread.
 */
final class JffiLibC implements LibC {
    static {
        JffiLoader.load();
    }

    private static final Library LIBRARY = Library.openLibrary("libc.so.6", Library.LAZY | Library.LOCAL);

    private static final long CALLOC = find("calloc");
    private static final long FREE = find("free");
    private static final long MEMCPY = find("memcpy");
    private static final long MEMSET = find("memset");
    private static final long GETPAGESIZE = find("getpagesize");
    private static final long MMAP = find("mmap");
    private static final long MUNMAP = find("munmap");
    private static final long MPROTECT = find("mprotect");
    private static final long MADVISE = find("madvise");
    private static final long FTRUNCATE = find("ftruncate");
    private static final long LSEEK = find("lseek");
    private static final long FCNTL = find("fcntl");
    private static final long IOCTL = find("ioctl");
    private static final long OPEN = find("open");
    private static final long SETNS = find("setns");
    private static final long GETSOCKNAME = find("getsockname");
    private static final long CLOSE = find("close");
    private static final long READ = find("read");
    private static final long WRITE = find("write");
    private static final long PREAD = find("pread");

    private static final long SOCKET = find("socket");
    private static final long BIND = find("bind");
    private static final long LISTEN = find("listen");
    private static final long ACCEPT4 = find("accept4");
    private static final long CONNECT = find("connect");
    private static final long SEND = find("send");
    private static final long RECV = find("recv");
    private static final long SENDMSG = find("sendmsg");
    private static final long RECVMSG = find("recvmsg");
    private static final long SHUTDOWN = find("shutdown");
    private static final long GETSOCKOPT = find("getsockopt");
    private static final long SETSOCKOPT = find("setsockopt");
    private static final long EVENTFD = find("eventfd");
    private static final long TIMERFD_CREATE = find("timerfd_create");
    private static final long TIMERFD_SETTIME = find("timerfd_settime");
    private static final long POLL = find("poll");
    private static final long EPOLL_CREATE1 = find("epoll_create1");
    private static final long EPOLL_CTL = find("epoll_ctl");
    private static final long EPOLL_WAIT = find("epoll_wait");
    private static final long GETRLIMIT = find("getrlimit");
    private static final long PRCTL = find("prctl");
    private static final long SYSCALL = find("syscall");
    private static final long SCHED_YIELD = find("sched_yield");
    private static final long SCHED_GETCPU = find("sched_getcpu");
    private static final long USLEEP = find("usleep");
    private static final long READLINK = find("readlink");
    private static final long GETPID = find("getpid");
    private static final long GETEUID = find("geteuid");
    private static final long STRERROR = find("strerror");

    /** 0 before glibc 2.26 and musl 1.2.5. Through {@code syscall} it would take a seventh word, and a call has six. */
    private static final long PREADV2 = LIBRARY.getSymbolAddress("preadv2");

    static {
        // A first call links native code, which allocates. After this, no call does.
        call(GETPID, 0, 0, 0, 0, 0, 0);
        LastError.getInstance().set(Errno.last());
        Pause.hasLibC = true;
    }

    private static long find(String function) {
        long address = LIBRARY.getSymbolAddress(function);
        if (address == 0) {
            throw new UnsatisfiedLinkError("libc.so.6 has no " + function + "; glibc 2.17 or later is needed");
        }
        return address;
    }

    @Override
    public long calloc(long count, long size) {
        return call(CALLOC, count, size, 0, 0, 0, 0);
    }

    @Override
    public void free(long address) {
        call(FREE, address, 0, 0, 0, 0, 0);
    }

    @Override
    public long memcpy(long target, long source, long length) {
        return call(MEMCPY, target, source, length, 0, 0, 0);
    }

    @Override
    public long memset(long target, int value, long length) {
        return call(MEMSET, target, value, length, 0, 0, 0);
    }

    @Override
    public int getpagesize() {
        return (int) call(GETPAGESIZE, 0, 0, 0, 0, 0, 0);
    }

    @Override
    public long mmap(long address, long length, int protection, int flags, int fd, long offset) {
        return call(MMAP, address, length, protection, flags, fd, offset);
    }

    @Override
    public int munmap(long address, long length) {
        return (int) call(MUNMAP, address, length, 0, 0, 0, 0);
    }

    @Override
    public int mprotect(long address, long length, int protection) {
        return (int) call(MPROTECT, address, length, protection, 0, 0, 0);
    }

    @Override
    public int madvise(long address, long length, int advice) {
        return (int) call(MADVISE, address, length, advice, 0, 0, 0);
    }

    @Override
    public int memfd_create(long name, int flags) {
        return (int) syscall(SystemCalls.MEMFD_CREATE, name, flags, 0, 0);
    }

    @Override
    public int ftruncate(int fd, long length) {
        return (int) call(FTRUNCATE, fd, length, 0, 0, 0, 0);
    }

    @Override
    public long lseek(int fd, long offset, int whence) {
        return call(LSEEK, fd, offset, whence, 0, 0, 0);
    }

    @Override
    public int fcntl(int fd, int command, long argument) {
        return (int) call(FCNTL, fd, command, argument, 0, 0, 0);
    }

    @Override
    public int ioctl(int fd, long request, long argument) {
        return (int) call(IOCTL, fd, request, argument, 0, 0, 0);
    }

    @Override
    public int open(long path, int flags) {
        return (int) call(OPEN, path, flags, 0, 0, 0, 0);
    }

    @Override
    public int setns(int fd, int type) {
        return (int) call(SETNS, fd, type, 0, 0, 0, 0);
    }

    @Override
    public int getsockname(int fd, long address, long length) {
        return (int) call(GETSOCKNAME, fd, address, length, 0, 0, 0);
    }

    @Override
    public int close(int fd) {
        return (int) call(CLOSE, fd, 0, 0, 0, 0, 0);
    }

    @Override
    public long read(int fd, long buffer, long length) {
        return call(READ, fd, buffer, length, 0, 0, 0);
    }

    @Override
    public long write(int fd, long buffer, long length) {
        return call(WRITE, fd, buffer, length, 0, 0, 0);
    }

    @Override
    public long pread(int fd, long buffer, long length, long offset) {
        return call(PREAD, fd, buffer, length, offset, 0, 0);
    }

    @Override
    public long preadv2(int fd, long vectors, int count, long offset, int flags) {
        if (PREADV2 == 0) {
            LastError.getInstance().set(LibcConstants.EOPNOTSUPP);
            return -1;
        }
        return call(PREADV2, fd, vectors, count, offset, flags, 0);
    }

    @Override
    public int socket(int domain, int type, int protocol) {
        return (int) call(SOCKET, domain, type, protocol, 0, 0, 0);
    }

    @Override
    public int bind(int fd, long address, int length) {
        return (int) call(BIND, fd, address, length, 0, 0, 0);
    }

    @Override
    public int listen(int fd, int backlog) {
        return (int) call(LISTEN, fd, backlog, 0, 0, 0, 0);
    }

    @Override
    public int accept4(int fd, long addressOut, long lengthOut, int flags) {
        return (int) call(ACCEPT4, fd, addressOut, lengthOut, flags, 0, 0);
    }

    @Override
    public int connect(int fd, long address, int length) {
        return (int) call(CONNECT, fd, address, length, 0, 0, 0);
    }

    @Override
    public long send(int fd, long buffer, long length, int flags) {
        return call(SEND, fd, buffer, length, flags, 0, 0);
    }

    @Override
    public long recv(int fd, long buffer, long length, int flags) {
        return call(RECV, fd, buffer, length, flags, 0, 0);
    }

    @Override
    public long sendmsg(int fd, long message, int flags) {
        return call(SENDMSG, fd, message, flags, 0, 0, 0);
    }

    @Override
    public long recvmsg(int fd, long message, int flags) {
        return call(RECVMSG, fd, message, flags, 0, 0, 0);
    }

    @Override
    public int shutdown(int fd, int how) {
        return (int) call(SHUTDOWN, fd, how, 0, 0, 0, 0);
    }

    @Override
    public int getsockopt(int fd, int level, int name, long value, long length) {
        return (int) call(GETSOCKOPT, fd, level, name, value, length, 0);
    }

    @Override
    public int setsockopt(int fd, int level, int name, long value, int length) {
        return (int) call(SETSOCKOPT, fd, level, name, value, length, 0);
    }

    @Override
    public int eventfd(int initial, int flags) {
        return (int) call(EVENTFD, initial, flags, 0, 0, 0, 0);
    }

    @Override
    public int timerfd_create(int clock, int flags) {
        return (int) call(TIMERFD_CREATE, clock, flags, 0, 0, 0, 0);
    }

    @Override
    public int timerfd_settime(int fd, int flags, long setting, long oldSettingOut) {
        return (int) call(TIMERFD_SETTIME, fd, flags, setting, oldSettingOut, 0, 0);
    }

    @Override
    public int poll(long fds, long count, int timeoutMillis) {
        return (int) call(POLL, fds, count, timeoutMillis, 0, 0, 0);
    }

    @Override
    public int epoll_create1(int flags) {
        return (int) call(EPOLL_CREATE1, flags, 0, 0, 0, 0, 0);
    }

    @Override
    public int epoll_ctl(int epfd, int operation, int fd, long event) {
        return (int) call(EPOLL_CTL, epfd, operation, fd, event, 0, 0);
    }

    @Override
    public int epoll_wait(int epfd, long events, int capacity, int timeoutMillis) {
        return (int) call(EPOLL_WAIT, epfd, events, capacity, timeoutMillis, 0, 0);
    }

    @Override
    public long getrandom(long buffer, long length, int flags) {
        return syscall(SystemCalls.GETRANDOM, buffer, length, flags, 0);
    }

    @Override
    public int getrlimit(int resource, long limit) {
        return (int) call(GETRLIMIT, resource, limit, 0, 0, 0, 0);
    }

    @Override
    public int prctl(int option, long second, long third) {
        return (int) call(PRCTL, option, second, third, 0, 0, 0);
    }

    @Override
    public long syscall(long number, long first, long second, long third, long fourth) {
        return call(SYSCALL, number, first, second, third, fourth, 0);
    }

    @Override
    public int sched_yield() {
        return (int) call(SCHED_YIELD, 0, 0, 0, 0, 0, 0);
    }

    @Override
    public int sched_getcpu() {
        return (int) call(SCHED_GETCPU, 0, 0, 0, 0, 0, 0);
    }

    @Override
    public int usleep(int micros) {
        return (int) call(USLEEP, micros, 0, 0, 0, 0, 0);
    }

    @Override
    public long readlink(long path, long target, long size) {
        return call(READLINK, path, target, size, 0, 0, 0);
    }

    @Override
    public int getpid() {
        return (int) call(GETPID, 0, 0, 0, 0, 0, 0);
    }

    @Override
    public int geteuid() {
        return (int) call(GETEUID, 0, 0, 0, 0, 0, 0);
    }

    @Override
    public long strerror(int errno) {
        return call(STRERROR, errno, 0, 0, 0, 0, 0);
    }
}
