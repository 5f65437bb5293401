/*
 * The fabric is one sparse file that every process maps. No part of it is used twice, so a stale key or queue number
 * leads to zeros.
 *
 *   0                      QUEUES_AT                  REGIONS_AT           PAGES_AT             FABRIC_BYTES
 *   | struct fabric:       | shared_cq and shared_qp, | one struct region  | registered memory  |
 *   | settings and counts  | named by page number     | for each key       | that peers reach   |
 */
#pragma once
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define PAGE 4096ul
#define QUEUES_AT (1ul << 30)
#define REGIONS_AT (1ul << 36)
#define PAGES_AT (1ul << 37)
#define FABRIC_BYTES (1ul << 40)

#define DEVICES 2
#define MAX_KEYS (1u << 24)
#define MAX_THREADS (1u << 20)

/* Two cache lines, because processors fetch them in pairs. */
#define OWN_LINE __attribute__((aligned(128)))

/* Each device's settings with their defaults, and its counts. README.md explains both. */
// clang-format off
#define SETTINGS(X) \
    X(latency_ns, 0) X(doorbell_ns, 0) X(gbps, 0) X(no_dma, 0) X(late_us, 0) X(check, 0) X(memlock, 0) \
    X(cut, 0) X(down, 0) X(removed, 0) \
    X(port_gbps, 100) X(vendor, 0) X(max_inline, 512) X(iwarp, 0) X(watched_tos, 0) X(thread_domains, 1) X(relaxed_only, 0)

#define COUNTS(X) \
    X(sends) X(writes) X(reads) X(send_bytes) X(write_bytes) X(read_bytes) X(watched_tos_bytes) X(inlined) \
    X(doorbells) X(post_recvs) X(receive_calls) X(polls) X(empty_polls) X(completions) X(arms) X(interrupts) X(retry_exceeded) \
    X(registrations) X(queue_pairs) X(connected_queue_pairs) X(live_completion_queues) X(live_thread_domains) \
    MISTAKES(X)

#define MISTAKES(X) X(access_errors) X(rnr) X(queue_full) X(cq_overruns) X(buffer_changed) X(shared_domains)
// clang-format on

#define FIELD(name, ...) uint64_t name;

struct settings {
    SETTINGS(FIELD)
};

struct counts {
    COUNTS(FIELD)
};

/* Written by one thread, so that counting needs no atomic instruction. */
struct thread_counts {
    int pid;
    struct counts of[DEVICES];
} OWN_LINE;

struct fabric {
    /* Written by the command "softnic" at any time. */
    volatile struct settings settings[DEVICES];

    /* The nanoseconds of 2^32 ticks. */
    uint64_t tick_scale;

    /* How much of each kind has been handed out. */
    OWN_LINE _Atomic uint64_t queue_pages, keys, page_bytes, serials, threads;

    struct thread_counts counts[MAX_THREADS];
};

_Static_assert(sizeof(struct fabric) <= QUEUES_AT, "the counts reach into the queues");

struct region {
    /* The protection domain. It is written last, and is 0 once the key has ended. */
    _Atomic uint32_t pd;
    uint32_t access;
    int pid, device;
    uint64_t address, length, fabric_offset;
} __attribute__((aligned(64)));

#pragma GCC visibility push(hidden)

extern struct fabric *fabric;
extern int fabric_fd;

void map_fabric(void);

/* Returns the path of a file in the fabric's folder. */
char *fabric_path(char path[PATH_MAX], const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns the number of the first page. */
uint32_t take_queue_pages(uint64_t bytes);

/* Gives the memory back to the kernel. It reads as zeros afterwards. */
void erase(uint64_t offset, uint64_t bytes);

#pragma GCC visibility pop

static inline void *page(uint32_t number) {
    return (char *) fabric + number * PAGE;
}

static inline struct region *region(uint32_t key) {
    return (struct region *) ((char *) fabric + REGIONS_AT) + key;
}

static inline uint64_t round_to_pages(uint64_t bytes) {
    return (bytes + PAGE - 1) & -PAGE;
}

static inline bool is_cut_off(int device) {
    return fabric->settings[device].cut | fabric->settings[device].down | fabric->settings[device].removed;
}

static inline uint64_t guid_of(int device) {
    return 0x0A50F70000000001 + device;
}
