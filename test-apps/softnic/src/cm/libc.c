/*
 * Catches the calls to libc by which programs reach the kernel's RDMA files. That is why the library is preloaded.
 * The connection manager's file becomes a channel, and the others lead to their copies in the fabric's folder.
 */
#undef _FORTIFY_SOURCE
#include "commands.h"
#include "common/fabric.h"
#include "peers.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) \
    ({ \
        static __typeof__(function) *_Atomic found; \
        found ? found : (found = dlsym(RTLD_NEXT, #function)); \
    })

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

static const char *redirect(char copy[PATH_MAX], const char *path) {
    bool has_copy = starts_with(path, "/sys/class/infiniband") || starts_with(path, "/sys/class/net/eth")
                    || starts_with(path, "/dev/infiniband");
    return has_copy ? fabric_path(copy, "%s", path) : path;
}

int open(const char *path, int flags, ...) {
    if (!strcmp(path, "/dev/infiniband/rdma_cm")) {
        pthread_mutex_lock(&cm_mutex);
        start_serving();
        int fd = open_channel();
        pthread_mutex_unlock(&cm_mutex);
        return fd;
    }
    va_list more;
    va_start(more, flags);
    int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(more, int) : 0;
    va_end(more);
    char copy[PATH_MAX];
    return REAL(open)(redirect(copy, path), flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

int access(const char *path, int mode) {
    char copy[PATH_MAX];
    return REAL(access)(redirect(copy, path), mode);
}

DIR *opendir(const char *path) {
    char copy[PATH_MAX];
    return REAL(opendir)(redirect(copy, path));
}

/* librdmacm checks that it has opened a character device. */
int fstat(int fd, struct stat *out) {
    int result = REAL(fstat)(fd, out);
    if (is_channel(fd)) {
        out->st_mode = S_IFCHR | 0666;
    }
    return result;
}

ssize_t write(int fd, const void *bytes, size_t length) {
    if (!is_channel(fd)) {
        return REAL(write)(fd, bytes, length);
    }
    pthread_mutex_lock(&cm_mutex);
    int error = obey(fd, bytes);
    pthread_mutex_unlock(&cm_mutex);
    if (error) {
        errno = error;
        return -1;
    }
    return length;
}

int close(int fd) {
    if (is_channel(fd)) {
        pthread_mutex_lock(&cm_mutex);
        forget_channel(fd);
        pthread_mutex_unlock(&cm_mutex);
    }
    return REAL(close)(fd);
}
