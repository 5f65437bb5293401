package io.rdmasock.bindings.libc;

/** libc under its C names. A pointer is a {@code long}; after a result of -1, see {@link Errno}. */
public interface LibC {
    LibC C = new JffiLibC();

    long calloc(long count, long size);

    void free(long address);

    long memcpy(long target, long source, long length);

    long memset(long target, int value, long length);

    int getpagesize();

    long mmap(long address, long length, int protection, int flags, int fd, long offset);

    int munmap(long address, long length);

    int mprotect(long address, long length, int protection);

    int madvise(long address, long length, int advice);

    int memfd_create(long name, int flags);

    int ftruncate(int fd, long length);

    long lseek(int fd, long offset, int whence);

    int fcntl(int fd, int command, long argument);

    int ioctl(int fd, long request, long argument);

    int open(long path, int flags);

    int close(int fd);

    int setns(int fd, int type);

    long read(int fd, long buffer, long length);

    long write(int fd, long buffer, long length);

    long pread(int fd, long buffer, long length, long offset);

    long preadv2(int fd, long vectors, int count, long offset, int flags);

    int socket(int domain, int type, int protocol);

    int bind(int fd, long address, int length);

    int listen(int fd, int backlog);

    int accept4(int fd, long addressOut, long lengthOut, int flags);

    int connect(int fd, long address, int length);

    long send(int fd, long buffer, long length, int flags);

    long recv(int fd, long buffer, long length, int flags);

    long sendmsg(int fd, long message, int flags);

    long recvmsg(int fd, long message, int flags);

    int shutdown(int fd, int how);

    int getsockname(int fd, long address, long length);

    int getsockopt(int fd, int level, int name, long value, long length);

    int setsockopt(int fd, int level, int name, long value, int length);

    int eventfd(int initial, int flags);

    int timerfd_create(int clock, int flags);

    int timerfd_settime(int fd, int flags, long setting, long oldSettingOut);

    int poll(long fds, long count, int timeoutMillis);

    int epoll_create1(int flags);

    int epoll_ctl(int epfd, int operation, int fd, long event);

    int epoll_wait(int epfd, long events, int capacity, int timeoutMillis);

    long getrandom(long buffer, long length, int flags);

    int getrlimit(int resource, long limit);

    int prctl(int option, long second, long third);

    long syscall(long number, long first, long second, long third, long fourth);

    int sched_yield();

    int sched_getcpu();

    int usleep(int micros);

    long readlink(long path, long target, long size);

    int getpid();

    int geteuid();

    long strerror(int errno);
}
