#include "queue_pairs.h"

#include "completions.h"
#include "memory.h"
#include "transfer.h"
#include "worker.h"

#include <stdlib.h>
#include <unistd.h>

static size_t shared_bytes(const struct ibv_qp_cap *cap) {
    return sizeof(struct shared_qp) + round_to_power_of_two(cap->max_recv_wr) * sizeof(struct receive);
}

static void count_uses(struct ibv_qp *qp, int change) {
    ((struct pd *) qp->pd)->users += change;
    ((struct cq *) qp->send_cq)->users += change;
    ((struct cq *) qp->recv_cq)->users += change;
}

static void set_connected(struct qp *qp, bool is_connected) {
    counts(qp->device)->connected_queue_pairs += is_connected - qp->is_connected;
    qp->is_connected = is_connected;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init) {
    struct context *context = context_of(pd->context);
    struct ibv_qp_cap *cap = &init->cap;
    if (init->qp_type != IBV_QPT_RC || init->srq) {
        return refuse(EOPNOTSUPP);
    }
    if (cap->max_send_wr > MAX_WR || cap->max_recv_wr > MAX_WR || cap->max_send_sge > MAX_SGE || cap->max_recv_sge > 1
            || cap->max_inline_data > fabric->settings[context->device].max_inline) {
        return refuse(EINVAL);
    }
    uint32_t number = take_queue_pages(shared_bytes(cap));
    struct qp *qp = malloc(sizeof *qp);
    *qp = (struct qp){
            .ibv = {.context = pd->context,
                    .qp_context = init->qp_context,
                    .pd = pd,
                    .send_cq = init->send_cq,
                    .recv_cq = init->recv_cq,
                    .qp_type = IBV_QPT_RC,
                    .qp_num = number},
            .shared = page(number),
            .init = *init,
            .device = context->device,
            .mask = round_to_power_of_two(cap->max_send_wr) - 1,
            .request_bytes = (sizeof(struct request) + cap->max_inline_data + 63) & -64,
            .peer_channel_fd = -1,
    };
    qp->requests = aligned_alloc(64, (qp->mask + 1ul) * qp->request_bytes);
    *qp->shared = (struct shared_qp){
            .owner = qp,
            .device = qp->device,
            .pd = pd->handle,
            .mask = round_to_power_of_two(cap->max_recv_wr) - 1,
            .recv_cq = init->recv_cq->handle,
            .async_pipe = context->async_pipe,
    };
    count_uses(&qp->ibv, 1);
    counts(qp->device)->queue_pairs++;
    add_to_worker(qp);
    return &qp->ibv;
}

int ibv_destroy_qp(struct ibv_qp *ibv) {
    struct qp *qp = (struct qp *) ibv;
    remove_from_worker(qp);
    lock(&qp->shared->lock);
    qp->shared->state = IBV_QPS_RESET;
    unlock(&qp->shared->lock);
    erase(ibv->qp_num * PAGE, shared_bytes(&qp->init.cap));
    if (qp->peer_channel_fd >= 0) {
        close(qp->peer_channel_fd);
    }
    set_connected(qp, false);
    count_uses(ibv, -1);
    free(qp->requests);
    free(qp);
    return 0;
}

void fail_receive(uint32_t qp_num, enum ibv_wc_status status) {
    struct shared_qp *qp = page(qp_num);
    struct completion failure = {
            .qp_num = qp_num, .wr_id = oldest_receive(qp)->wr_id, .status = status, .opcode = IBV_WC_RECV};
    failure.freed = ++qp->receives_taken;
    complete(qp->recv_cq, &failure, NULL);
}

void fail_qp(uint32_t qp_num) {
    struct shared_qp *qp = page(qp_num);
    qp->state = IBV_QPS_ERR;
    while (oldest_receive(qp)) {
        fail_receive(qp_num, IBV_WC_WR_FLUSH_ERR);
    }
}

static bool may_change(uint32_t from, uint32_t to, const struct ibv_qp_attr *attr, int mask) {
    bool names_peer = mask & IBV_QP_DEST_QPN;
    if (names_peer && (attr->dest_qp_num < QUEUES_AT / PAGE || attr->dest_qp_num >= REGIONS_AT / PAGE)) {
        return false;
    }
    if (to == IBV_QPS_RTR) {
        return from == IBV_QPS_INIT && names_peer;
    }
    return to == IBV_QPS_ERR || to == from || (to == from + 1 && to <= IBV_QPS_RTS);
}

static void apply(struct qp *qp, const struct ibv_qp_attr *attr, int mask) {
    qp->shared->peer = mask & IBV_QP_DEST_QPN ? attr->dest_qp_num : qp->shared->peer;
    qp->shared->access = mask & IBV_QP_ACCESS_FLAGS ? attr->qp_access_flags : qp->shared->access;
    qp->timeout = mask & IBV_QP_TIMEOUT ? attr->timeout : qp->timeout;
    qp->retries = mask & IBV_QP_RETRY_CNT ? attr->retry_cnt : qp->retries;
    qp->rnr_retries = mask & IBV_QP_RNR_RETRY ? attr->rnr_retry : qp->rnr_retries;
    qp->tos = mask & IBV_QP_AV ? attr->ah_attr.grh.traffic_class : qp->tos;
}

int ibv_modify_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask) {
    struct qp *qp = (struct qp *) ibv;
    lock(&qp->send_lock);
    lock(&qp->shared->lock);
    uint32_t from = qp->shared->state;
    uint32_t to = mask & IBV_QP_STATE ? attr->qp_state : from;
    /* This is how librdmacm disconnects on iWARP. */
    if (to == IBV_QPS_SQD && fabric->settings[qp->device].iwarp) {
        to = IBV_QPS_ERR;
    }
    bool is_allowed = may_change(from, to, attr, mask);
    if (is_allowed) {
        apply(qp, attr, mask);
        qp->shared->state = ibv->state = to;
        set_connected(qp, to == IBV_QPS_RTS);
        if (to == IBV_QPS_ERR) {
            fail_qp(ibv->qp_num);
        }
    }
    unlock(&qp->shared->lock);
    run_requests(qp);
    unlock(&qp->send_lock);
    return is_allowed ? 0 : EINVAL;
}

int ibv_query_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int, struct ibv_qp_init_attr *init) {
    struct qp *qp = (struct qp *) ibv;
    *init = qp->init;
    *attr = (struct ibv_qp_attr){
            .qp_state = qp->shared->state,
            .cur_qp_state = qp->shared->state,
            .path_mtu = active_mtu(),
            .dest_qp_num = qp->shared->peer,
            .qp_access_flags = qp->shared->access,
            .cap = init->cap,
            .port_num = 1,
            .timeout = qp->timeout,
            .retry_cnt = qp->retries,
            .rnr_retry = qp->rnr_retries,
    };
    return 0;
}
