/*
 * Completion queues. Any process appends to one, and its owner polls it. It has two rings, so that a send's completion,
 * which waits for the acknowledgement's flight, delays no receive.
 *
 *   | shared_cq | ring of arrivals | its entries | ring of acknowledgements | its entries |
 */
#pragma once
#include "process.h"

#include <infiniband/verbs.h>

struct completion {
    uint64_t wr_id;

    /* When the modelled flight ends, or 0. A poll does not show the completion before. */
    uint64_t due;

    /* Where a SEND put its bytes, in the receiver's addresses. */
    uint64_t data;

    /* How many requests of the work queue are free once this is polled. */
    uint32_t freed;

    uint32_t qp_num, length, immediate;
    uint8_t status, opcode, flags;
};

/* An entry is valid once its stamp is its index plus one. */
struct cq_entry {
    _Atomic uint32_t stamp;
    struct completion completion;
} __attribute__((aligned(64)));

struct cq_ring {
    /* known_head spares the writers a look at the poller's cache line. */
    OWN_LINE _Atomic uint32_t tail, known_head;
    OWN_LINE _Atomic uint32_t head;
    OWN_LINE struct cq_entry entries[];
};

enum { ARRIVALS, ACKNOWLEDGEMENTS, RINGS };

struct shared_cq {
    struct cq *owner;
    int device;
    uint32_t size, mask, ring_bytes, channel_pipe, async_pipe;
    _Atomic bool has_overrun;

    /* 0 if the queue is not armed. Otherwise the time for its event, which is NEVER while nothing is in flight. */
    _Atomic uint64_t event_at;
} OWN_LINE;

struct cq {
    /* Its handle is the page of the shared part. */
    struct ibv_cq ibv;
    struct shared_cq *shared;
    spin_lock poll_lock;
    _Atomic int users;
    _Atomic uint32_t events_taken;
};

#pragma GCC visibility push(hidden)

/* channel_fd is as send_event's kept_fd. */
void complete(uint32_t cq_page, const struct completion *completion, int *channel_fd);

int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *out);

/* When the first completion that is still in flight is due, or NEVER. */
uint64_t next_due(struct shared_cq *cq);

#pragma GCC visibility pop
