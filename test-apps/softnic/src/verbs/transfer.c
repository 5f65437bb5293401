#include "transfer.h"

#include "buffers.h"
#include "common/clock.h"
#include "common/pipes.h"
#include "completions.h"
#include "memory.h"
#include "worker.h"

/* In place of a completion's status: the request has to be tried again. */
#define BLOCKED (-1)

#define RETRY_EVERY_NS 1000000
#define ACK_TIMEOUT_UNIT_NS 4096ul
#define RNR_DELAY_NS 640000ul
#define RNR_RETRY_FOR_EVER 7
#define PACKET_BYTES 4096
#define ROCE_OVERHEAD_BYTES 82

static int retry_for(struct qp *qp, uint64_t patience_ns, enum ibv_wc_status failure) {
    if (!qp->blocked_since) {
        qp->blocked_since = now();
    }
    if (now() - qp->blocked_since < patience_ns) {
        return BLOCKED;
    }
    counts(qp->device)->retry_exceeded++;
    return failure;
}

static bool answers(struct shared_qp *peer, struct qp *qp) {
    uint32_t state = LOAD(peer->state);
    return (state == IBV_QPS_RTR || state == IBV_QPS_RTS) && peer->peer == qp->ibv.qp_num && !is_cut_off(qp->device)
           && !is_cut_off(peer->device);
}

static bool has_immediate(const struct request *request) {
    return request->opcode == IBV_WR_SEND_WITH_IMM || request->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static int fill_receive(struct qp *qp, const struct request *request, struct shared_qp *peer, struct receive *receive) {
    bool fits = request->length <= receive->length;
    char *target =
            fits ? reach(receive->key, peer->pd, receive->address, request->length, IBV_ACCESS_LOCAL_WRITE) : NULL;
    if (!target) {
        MISTAKE(qp->device, access_errors, "a SEND of %u bytes met a receive %s", request->length,
                fits ? "with a bad key" : "that is too short");
        fail_receive(qp->shared->peer, fits ? IBV_WC_LOC_PROT_ERR : IBV_WC_LOC_LEN_ERR);
        fail_qp(qp->shared->peer);
        return fits ? IBV_WC_REM_OP_ERR : IBV_WC_REM_INV_REQ_ERR;
    }
    do_dma(qp, request, target);
    return IBV_WC_SUCCESS;
}

static int access_region(struct qp *qp, const struct request *request, struct shared_qp *peer) {
    uint32_t access = is_read(request) ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
    char *target = reach(request->remote_key, peer->pd, request->remote_address, request->length, access);
    if (!target || !(peer->access & access)) {
        MISTAKE(qp->device, access_errors, "remote key %u does not open %u bytes at %#lx", request->remote_key,
                request->length, request->remote_address);
        fail_qp(qp->shared->peer);
        send_event(peer->async_pipe, NULL, (struct pipe_event){qp->shared->peer, IBV_EVENT_QP_ACCESS_ERR});
        return IBV_WC_REM_ACCESS_ERR;
    }
    do_dma(qp, request, target);
    return IBV_WC_SUCCESS;
}

/* Returns when the request's last byte reaches the peer, or 0 if no time is modelled. */
static uint64_t take_wire(struct qp *qp, const struct request *request) {
    if (!request->posted_at) {
        return 0;
    }
    uint64_t gbps = fabric->settings[qp->device].gbps;
    uint64_t bits = 8ul * (request->length + ROCE_OVERHEAD_BYTES * (request->length / PACKET_BYTES + 1));
    uint64_t start = qp->wire_free_at > request->posted_at ? qp->wire_free_at : request->posted_at;
    qp->wire_free_at = start + (gbps ? bits / gbps : 0);
    return qp->wire_free_at + fabric->settings[qp->device].latency_ns;
}

/* Only what has arrived counts, so that a test can tell by the counts whether a device carries bytes. */
static void count_arrival(struct qp *qp, const struct request *request) {
    struct counts *count = counts(qp->device);
    if (is_send(request)) {
        count->sends++;
        count->send_bytes += request->length;
    } else if (is_read(request)) {
        count->reads++;
        count->read_bytes += request->length;
    } else {
        count->writes++;
        count->write_bytes += request->length;
    }
    if (qp->tos == fabric->settings[qp->device].watched_tos) {
        count->watched_tos_bytes += request->length;
    }
}

/* Cache misses are this stand-in's cost and not a card's, so those of the next SEND are started early. */
static void prefetch_next_receive(struct shared_qp *peer) {
    __builtin_prefetch(&peer->receives[(peer->receives_taken + 4) & peer->mask]);
    struct receive *receive = oldest_receive(peer);
    char *target = receive ? reach(receive->key, peer->pd, receive->address, 1, 0) : NULL;
    if (target) {
        __builtin_prefetch(target, 1);
        __builtin_prefetch(target + 64, 1);
    }
}

static void complete_receive(struct qp *qp, const struct request *request, struct shared_qp *peer, uint64_t due) {
    struct receive *receive = oldest_receive(peer);
    struct completion completion = {
            .wr_id = receive->wr_id,
            .due = due,
            .data = is_send(request) ? receive->address : 0,
            .freed = ++peer->receives_taken,
            .qp_num = qp->shared->peer,
            .length = request->length,
            .immediate = request->immediate,
            .opcode = is_send(request) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM,
            .flags = has_immediate(request) ? IBV_WC_WITH_IMM : 0,
    };
    complete(peer->recv_cq, &completion, &qp->peer_channel_fd);
    prefetch_next_receive(peer);
}

/* Needs the peer's lock. Returns BLOCKED or the completion's status. */
static int run_at_peer(struct qp *qp, const struct request *request, struct shared_qp *peer, uint64_t *arrives_at) {
    if (!answers(peer, qp)) {
        uint64_t patience_ns = qp->timeout ? (ACK_TIMEOUT_UNIT_NS << qp->timeout) * (qp->retries + 1) : NEVER;
        return retry_for(qp, patience_ns, IBV_WC_RETRY_EXC_ERR);
    }
    bool takes_receive = is_send(request) || has_immediate(request);
    if (takes_receive && !oldest_receive(peer)) {
        if (!qp->blocked_since) {
            MISTAKE(qp->device, rnr, "receiver not ready");
        }
        uint64_t patience_ns = qp->rnr_retries == RNR_RETRY_FOR_EVER ? NEVER : qp->rnr_retries * RNR_DELAY_NS;
        return retry_for(qp, patience_ns, IBV_WC_RNR_RETRY_EXC_ERR);
    }
    if (request->length) {
        int status = is_send(request) ? fill_receive(qp, request, peer, oldest_receive(peer))
                                      : access_region(qp, request, peer);
        if (status != IBV_WC_SUCCESS) {
            return status;
        }
    }
    *arrives_at = take_wire(qp, request);
    count_arrival(qp, request);
    if (takes_receive) {
        complete_receive(qp, request, peer, *arrives_at);
    }
    return IBV_WC_SUCCESS;
}

static int run_request(struct qp *qp, const struct request *request, uint64_t *arrives_at) {
    if (!local_keys_open(qp, request)) {
        MISTAKE(qp->device, access_errors, "local key %u does not open a request's buffer", request->sges[0].lkey);
        return IBV_WC_LOC_PROT_ERR;
    }
    struct shared_qp *peer = page(qp->shared->peer);
    lock(&peer->lock);
    int status = run_at_peer(qp, request, peer, arrives_at);
    unlock(&peer->lock);
    return status;
}

static void end_request(struct qp *qp, const struct request *request, int status, uint64_t arrives_at) {
    qp->blocked_since = 0;
    qp->sends_done++;
    if (status != IBV_WC_SUCCESS || request->flags & IBV_SEND_SIGNALED) {
        struct ibv_cq *cq = qp->ibv.send_cq;
        struct completion completion = {
                .wr_id = request->wr_id,
                .due = arrives_at ? arrives_at + fabric->settings[qp->device].latency_ns : 0,
                .freed = qp->sends_done,
                .qp_num = qp->ibv.qp_num,
                .length = request->length,
                .status = status,
                .opcode = is_send(request)   ? IBV_WC_SEND
                          : is_read(request) ? IBV_WC_RDMA_READ
                                             : IBV_WC_RDMA_WRITE,
        };
        complete(cq->handle, &completion, cq->channel ? &cq->channel->fd : NULL);
    }
    if (status != IBV_WC_SUCCESS && status != IBV_WC_WR_FLUSH_ERR) {
        lock(&qp->shared->lock);
        fail_qp(qp->ibv.qp_num);
        unlock(&qp->shared->lock);
    }
}

static uint64_t run_until_blocked(struct qp *qp) {
    while (qp->sends_done != qp->sends_posted) {
        struct request *request = request_at(qp, qp->sends_done);
        uint64_t arrives_at = 0;
        int status = IBV_WC_WR_FLUSH_ERR;
        if (LOAD(qp->shared->state) != IBV_QPS_ERR) {
            if (request->not_before && now() < request->not_before) {
                return request->not_before;
            }
            status = run_request(qp, request, &arrives_at);
        }
        if (status == BLOCKED) {
            return now() + RETRY_EVERY_NS;
        }
        end_request(qp, request, status, arrives_at);
    }
    return NEVER;
}

uint64_t run_requests(struct qp *qp) {
    uint64_t again_at = run_until_blocked(qp);
    bool is_waiting = again_at != NEVER;
    if (is_waiting != LOAD(qp->is_waiting)) {
        qp->is_waiting = is_waiting;
        if (is_waiting) {
            wake_worker();
        }
    }
    return again_at;
}
