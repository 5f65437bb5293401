/* Maps the fabric, and hands out its pages. */
#include "fabric.h"

#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct fabric *fabric;
int fabric_fd;

char *fabric_path(char path[PATH_MAX], const char *format, ...) {
    const char *folder = getenv("SOFTNIC");
    if (!folder) {
        errx(2, "SOFTNIC is not set; start through with-softnic");
    }
    int used = snprintf(path, PATH_MAX, "%s/", folder);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path + used, PATH_MAX - used, format, arguments);
    va_end(arguments);
    return path;
}

void map_fabric(void) {
    char path[PATH_MAX];
    fabric_fd = open(fabric_path(path, "fabric"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fabric_fd < 0 || ftruncate(fabric_fd, FABRIC_BYTES)) {
        err(2, "%s", path);
    }
    fabric = mmap(NULL, FABRIC_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fabric_fd, 0);
    if (fabric == MAP_FAILED) {
        err(2, "mapping %s", path);
    }
    madvise(fabric, FABRIC_BYTES, MADV_DONTDUMP);
}

uint32_t take_queue_pages(uint64_t bytes) {
    uint64_t pages = round_to_pages(bytes) / PAGE;
    uint64_t first = QUEUES_AT / PAGE + atomic_fetch_add(&fabric->queue_pages, pages);
    if ((first + pages) * PAGE > REGIONS_AT) {
        errx(2, "softnic's room for queues is used up; start with-softnic again");
    }
    return first;
}

void erase(uint64_t offset, uint64_t bytes) {
    fallocate(fabric_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, round_to_pages(bytes));
}
