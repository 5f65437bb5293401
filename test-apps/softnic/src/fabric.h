/* The fabric: one sparse file that every process maps. It holds the settings, the counts, the queues and all memory
 * that a peer may reach. Nothing in it is ever used twice, so a stale key or queue number leads to zeros. */
#pragma once
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096ul
#define LINE __attribute__((aligned(128)))

/* | header and counts | queues, whose page number is their name | region records, by key | registered pages | */
#define QUEUES_AT (1ul << 30)
#define KEYS_AT (1ul << 36)
#define MAX_KEYS (1u << 24)
#define PAGES_AT (1ul << 37)
#define FABRIC_BYTES (1ul << 40)

#define SETTINGS(X) \
    X(latency_ns)  /* from a post to its completion at the peer */ \
    X(doorbell_ns) /* the least time that a post takes */ \
    X(gbps)        /* each queue pair's rate; 0 is unlimited */ \
    X(no_dma)      /* RDMA_WRITEs of a page or more copy nothing: the CPU then pays what it pays with a card */ \
    X(late_us)     /* a device thread does the work, up to this long after the post */ \
    X(check)       /* notice buffers that change before they are read, and poison posted receives */ \
    X(cut)         /* nothing arrives */ \
    X(timing)      /* time each thread from a polled receive to its next post */

#define COUNTS(X) \
    X(doorbells) X(sends) X(inlined) X(writes) X(reads) X(send_bytes) X(write_bytes) X(read_bytes) X(post_recvs) X(polls) X(empty_polls) X(completions) \
    X(arms) X(interrupts) X(registrations) X(queue_pairs) \
    X(rnr) X(queue_full) X(cq_overruns) X(access_errors) X(buffer_changed) X(retry_exceeded)

#define TURN_STEP_NS 10
#define TURN_STEPS 1000
#define MAX_THREADS 65536
#define FIELD(name) uint64_t name;

struct counts {
    int pid;
    uint64_t received_at;
    COUNTS(FIELD)
    uint32_t turnaround[TURN_STEPS];
} LINE;

struct fabric {
    volatile struct { SETTINGS(FIELD) } set;
    uint64_t tick_scale; /* nanoseconds a tick, times 2^32 */
    LINE _Atomic uint64_t queue_pages, keys, page_bytes, serials, threads;
    struct counts counts[MAX_THREADS];
};

static inline uint64_t monotonic_ns(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000ul + t.tv_nsec;
}

#ifdef __x86_64__
#define ticks() __builtin_ia32_rdtsc()
#define relax() __builtin_ia32_pause()
#else
#define ticks() monotonic_ns()
#define relax() ((void) 0)
#endif

static inline const char *fabric_folder(void) {
    const char *folder = getenv("SOFTNIC");
    if (!folder) fputs("softnic: SOFTNIC is not set; start through with-softnic\n", stderr), exit(2);
    return folder;
}

static inline struct fabric *map_fabric(int *fd) {
    char path[256];
    snprintf(path, sizeof path, "%s/fabric", fabric_folder());
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    void *at = *fd < 0 || ftruncate(*fd, FABRIC_BYTES)
        ? MAP_FAILED : mmap(NULL, FABRIC_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, *fd, 0);
    if (at == MAP_FAILED) perror(path), exit(2);
    madvise(at, FABRIC_BYTES, MADV_DONTDUMP);
    return at;
}

#define GUID 0x0100000000f7500aul
