#include "pipes.h"

#include "fabric.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

/* A name's remainder tells the device, so that a broadcast finds its pipes by a pattern. */
#define KINDS (DEVICES + 1)

static char *pipe_path(char path[PATH_MAX], uint32_t name) {
    return fabric_path(path, "pipe-%u-%u", name % KINDS, name / KINDS);
}

/* Opens both ends, so that neither the call nor a write depends on whether the other process lives. */
static int open_pipe(const char *path, int flags) {
    return open(path, O_RDWR | O_CLOEXEC | flags);
}

static void write_event(int fd, struct pipe_event event) {
    /* A full pipe is readable already, and a closed one has no reader. */
    (void) !write(fd, &event, sizeof event);
}

static void write_once(const char *path, struct pipe_event event) {
    int fd = open_pipe(path, O_NONBLOCK);
    if (fd >= 0) {
        write_event(fd, event);
        close(fd);
    }
}

int create_pipe(int device, uint32_t *name) {
    char path[PATH_MAX];
    *name = ++fabric->serials * KINDS + (device == NO_DEVICE ? DEVICES : device);
    return mkfifo(pipe_path(path, *name), 0600) ? -1 : open_pipe(path, 0);
}

void remove_pipe(uint32_t name, int fd) {
    char path[PATH_MAX];
    unlink(pipe_path(path, name));
    close(fd);
}

void send_event(uint32_t name, int *kept_fd, struct pipe_event event) {
    char path[PATH_MAX];
    if (!kept_fd) {
        write_once(pipe_path(path, name), event);
        return;
    }
    if (*kept_fd < 0) {
        *kept_fd = open_pipe(pipe_path(path, name), O_NONBLOCK);
    }
    write_event(*kept_fd, event);
}

void broadcast_event(int device, uint32_t type) {
    char pattern[PATH_MAX];
    glob_t found;
    if (glob(fabric_path(pattern, "pipe-%d-*", device), 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            write_once(found.gl_pathv[i], (struct pipe_event){.type = type});
        }
        globfree(&found);
    }
}

bool read_event(int fd, struct pipe_event *event) {
    return read(fd, event, sizeof *event) == sizeof *event;
}
