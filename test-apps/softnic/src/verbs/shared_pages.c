#include "shared_pages.h"

#include "process.h"

#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)

/* Guards the list and its entries' users. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shared_pages *all;

static struct shared_pages *move_in(char *start, char *end) {
    ssize_t bytes = end - start;
    uint64_t offset = PAGES_AT + atomic_fetch_add(&fabric->page_bytes, bytes);
    if (offset + bytes > FABRIC_BYTES) {
        return refuse(ENOMEM);
    }
    if (pwrite(fabric_fd, start, bytes, offset) != bytes) {
        return refuse(errno == EFAULT ? EFAULT : ENOMEM);
    }
    if (mmap(start, bytes, READ_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, fabric_fd, offset) == MAP_FAILED) {
        err(2, "moving a region into softnic's fabric");
    }
    madvise(start, bytes, MADV_DONTFORK);
    struct shared_pages *pages = malloc(sizeof *pages);
    *pages = (struct shared_pages){.start = start, .end = end, .fabric_offset = offset, .users = 1, .next = all};
    all = pages;
    return pages;
}

static void move_out(struct shared_pages *pages) {
    size_t bytes = pages->end - pages->start;
    void *copy = mmap(NULL, bytes, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (copy == MAP_FAILED
            || mremap(memcpy(copy, pages->start, bytes), bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pages->start)
                       == MAP_FAILED) {
        err(2, "moving a region out of softnic's fabric");
    }
    erase(pages->fabric_offset, bytes);
    struct shared_pages **link = &all;
    while (*link != pages) {
        link = &(*link)->next;
    }
    *link = pages->next;
    free(pages);
}

struct shared_pages *share_pages(char *start, char *end) {
    pthread_mutex_lock(&mutex);
    struct shared_pages *pages = all;
    while (pages && (end <= pages->start || pages->end <= start)) {
        pages = pages->next;
    }
    if (!pages) {
        pages = move_in(start, end);
    } else if (pages->start <= start && end <= pages->end) {
        pages->users++;
    } else {
        warnx("softnic can't register regions that overlap in part");
        pages = refuse(EOPNOTSUPP);
    }
    pthread_mutex_unlock(&mutex);
    return pages;
}

void unshare_pages(struct shared_pages *pages) {
    pthread_mutex_lock(&mutex);
    if (--pages->users == 0) {
        move_out(pages);
    }
    pthread_mutex_unlock(&mutex);
}
