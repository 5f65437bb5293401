#include "posting.h"

#include "buffers.h"
#include "common/clock.h"
#include "memory.h"
#include "queue_pairs.h"
#include "transfer.h"

#include <string.h>

#define POISON 0xDD

static uint64_t random_below(uint64_t bound) {
    return (ticks() * GOLDEN_RATIO >> 20) % bound;
}

static int take_buffers(struct qp *qp, struct request *request, const struct ibv_send_wr *wr) {
    bool is_inline = wr->send_flags & IBV_SEND_INLINE && !is_read(request);
    for (struct ibv_sge *sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++) {
        if (!is_inline) {
            request->sges[request->sge_count++] = *sge;
        } else if (sge->length <= qp->init.cap.max_inline_data - request->length) {
            memcpy(request->inline_bytes + request->length, (char *) sge->addr, sge->length);
        } else {
            return ENOMEM;
        }
        request->length += sge->length;
    }
    counts(qp->device)->inlined += is_inline;
    return 0;
}

static int enqueue_send(struct qp *qp, const struct ibv_send_wr *wr, uint64_t posted_at) {
    uint32_t state = LOAD(qp->shared->state);
    if ((state != IBV_QPS_RTS && state != IBV_QPS_ERR) || wr->opcode > IBV_WR_RDMA_READ
            || (uint32_t) wr->num_sge > qp->init.cap.max_send_sge) {
        return EINVAL;
    }
    if (qp->sends_posted - LOAD(qp->shared->sends_freed) >= qp->init.cap.max_send_wr) {
        MISTAKE(qp->device, queue_full, "a send queue of %u entries is full", qp->init.cap.max_send_wr);
        return ENOMEM;
    }
    struct request *request = request_at(qp, qp->sends_posted);
    *request = (struct request){
            .wr_id = wr->wr_id,
            .opcode = wr->opcode,
            .immediate = wr->imm_data,
            .remote_address = wr->wr.rdma.remote_addr,
            .remote_key = wr->wr.rdma.rkey,
            .flags = wr->send_flags | (qp->init.sq_sig_all ? IBV_SEND_SIGNALED : 0),
            .posted_at = posted_at,
    };
    int error = take_buffers(qp, request, wr);
    if (error) {
        return error;
    }
    uint64_t late_us = fabric->settings[qp->device].late_us;
    if (late_us) {
        request->not_before = now() + random_below(late_us * 1000);
    }
    if (fabric->settings[qp->device].check) {
        remember_buffers(qp, request);
    }
    qp->sends_posted++;
    return 0;
}

/* A card takes no lock in a thread domain. This device still does, and only checks that none was needed. */
static struct td *begin_post(struct qp *qp) {
    struct td *td = fabric->settings[qp->device].check ? ((struct pd *) qp->ibv.pd)->td : NULL;
    if (td && td->posters++) {
        MISTAKE(qp->device, shared_domains, "two threads post in one thread domain at once");
    }
    return td;
}

static void end_post(struct td *td) {
    if (td) {
        td->posters--;
    }
}

int post_send(struct ibv_qp *ibv, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
    struct qp *qp = (struct qp *) ibv;
    volatile struct settings *settings = &fabric->settings[qp->device];
    uint64_t doorbell_ns = settings->doorbell_ns;
    uint64_t posted_at = doorbell_ns | settings->latency_ns | settings->gbps ? now() : 0;
    int error = 0;
    struct td *td = begin_post(qp);
    lock(&qp->send_lock);
    while (wr && !(error = enqueue_send(qp, wr, posted_at))) {
        wr = wr->next;
    }
    run_requests(qp);
    unlock(&qp->send_lock);
    counts(qp->device)->doorbells++;
    if (doorbell_ns) {
        spin_until(posted_at + doorbell_ns);
    }
    end_post(td);
    if (error) {
        *bad = wr;
    }
    return error;
}

static int enqueue_receive(struct qp *qp, const struct ibv_recv_wr *wr) {
    struct shared_qp *shared = qp->shared;
    if (LOAD(shared->state) == IBV_QPS_RESET || (uint32_t) wr->num_sge > 1) {
        return EINVAL;
    }
    if (qp->receives_posted - LOAD(shared->receives_freed) >= qp->init.cap.max_recv_wr) {
        MISTAKE(qp->device, queue_full, "a receive queue of %u entries is full", qp->init.cap.max_recv_wr);
        return ENOMEM;
    }
    struct ibv_sge sge = wr->num_sge ? *wr->sg_list : (struct ibv_sge){0};
    /* The buffer is the device's now, so a program that still reads it must get wrong bytes. */
    if (fabric->settings[qp->device].check
            && key_opens(sge.lkey, shared->pd, sge.addr, sge.length, IBV_ACCESS_LOCAL_WRITE)) {
        memset((char *) sge.addr, POISON, sge.length);
    }
    struct receive *receive = &shared->receives[qp->receives_posted & shared->mask];
    receive->key = sge.lkey;
    receive->address = sge.addr;
    receive->length = sge.length;
    receive->wr_id = wr->wr_id;
    STORE(receive->stamp, ++qp->receives_posted);
    __builtin_prefetch(&shared->receives[(qp->receives_posted + 2) & shared->mask], 1);
    counts(qp->device)->post_recvs++;
    return 0;
}

int post_recv(struct ibv_qp *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
    struct qp *qp = (struct qp *) ibv;
    int error = 0;
    struct td *td = begin_post(qp);
    lock(&qp->receive_lock);
    while (wr && !(error = enqueue_receive(qp, wr))) {
        wr = wr->next;
    }
    unlock(&qp->receive_lock);
    end_post(td);
    counts(qp->device)->receive_calls++;
    if (LOAD(qp->shared->state) == IBV_QPS_ERR) {
        lock(&qp->shared->lock);
        fail_qp(ibv->qp_num);
        unlock(&qp->shared->lock);
    }
    if (error) {
        *bad = wr;
    }
    return error;
}
