/*
 * Reliable-connected queue pairs. The receive queue is in the fabric, where the peer takes from it. The send queue is
 * private, since its own process carries the requests out.
 *
 *   | shared_qp | its receives |      the number of its first page is the queue pair's number
 */
#pragma once
#include "device.h"
#include "process.h"

/* An entry is valid once its stamp is its index plus one. */
struct receive {
    _Atomic uint32_t stamp;
    uint32_t key, length;
    uint64_t address, wr_id;
};

struct shared_qp {
    struct qp *owner;
    _Atomic uint32_t state;
    int device;
    uint32_t pd, peer, access, mask, recv_cq, async_pipe;

    /* Held to take receives, and to change the state. It is taken after a send lock. */
    OWN_LINE spin_lock lock;
    uint32_t receives_taken;

    /* As on a card, only polling frees a queue's entries. */
    OWN_LINE _Atomic uint32_t sends_freed, receives_freed;

    OWN_LINE struct receive receives[];
};

struct request {
    uint64_t wr_id, remote_address;

    /* Each is 0 unless a setting needs it. */
    uint64_t posted_at, not_before, checksum;

    uint32_t opcode, flags, remote_key, immediate, length;

    /* 0 if the bytes are inline. */
    uint32_t sge_count;
    struct ibv_sge sges[MAX_SGE];
    char inline_bytes[];
};

struct qp {
    struct ibv_qp ibv;
    struct shared_qp *shared;
    struct ibv_qp_init_attr init;
    int device;

    /* In the worker's list. */
    struct qp *next;

    /* Whether the worker has requests to carry out. */
    _Atomic bool is_waiting;

    spin_lock receive_lock;
    uint32_t receives_posted;

    /* Guards all below. */
    spin_lock send_lock;
    uint32_t sends_posted, sends_done, mask, request_bytes;
    uint8_t timeout, retries, rnr_retries, tos;
    bool is_connected;
    uint64_t wire_free_at, blocked_since;
    int peer_channel_fd;
    char *requests;
};

#pragma GCC visibility push(hidden)

/* Completes the oldest receive with an error. Needs the queue pair's shared lock. */
void fail_receive(uint32_t qp_num, enum ibv_wc_status status);

/* Enters the error state, and flushes the receives. Needs the queue pair's shared lock. */
void fail_qp(uint32_t qp_num);

#pragma GCC visibility pop

static inline struct receive *oldest_receive(struct shared_qp *qp) {
    struct receive *receive = &qp->receives[qp->receives_taken & qp->mask];
    return LOAD(receive->stamp) == qp->receives_taken + 1 ? receive : NULL;
}

static inline struct request *request_at(struct qp *qp, uint32_t index) {
    return (struct request *) (qp->requests + (index & qp->mask) * (size_t) qp->request_bytes);
}

static inline bool is_send(const struct request *request) {
    return request->opcode == IBV_WR_SEND || request->opcode == IBV_WR_SEND_WITH_IMM;
}

static inline bool is_read(const struct request *request) {
    return request->opcode == IBV_WR_RDMA_READ;
}
