#include "ends.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Eight tries of a millisecond each. */
#define ACK_TIMEOUT 8
#define RETRIES 7

struct end a, b;

static struct end open_end(char letter, struct options options) {
    struct end end = {.context = ibv_open_device(ibv_get_device_list(NULL)[options.device])};
    end.pd = ibv_alloc_pd(end.context);
    end.channel = ibv_create_comp_channel(end.context);
    end.cq = ibv_create_cq(end.context, options.completions ? options.completions : 2 * DEPTH, NULL, end.channel, 0);
    struct ibv_qp_init_attr init = {
            .send_cq = end.cq, .recv_cq = end.cq, .cap = {DEPTH, DEPTH, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    struct ibv_pd *domain = end.pd;
    if (options.in_thread_domain) {
        struct ibv_td *td = ibv_alloc_td(end.context, &(struct ibv_td_init_attr){0});
        domain = ibv_alloc_parent_domain(end.context, &(struct ibv_parent_domain_init_attr){.pd = end.pd, .td = td});
    }
    end.qp = ibv_create_qp(domain, &init);
    end.bytes = memset(aligned_alloc(4096, 4096), letter, 4096);
    end.mr = ibv_reg_mr(end.pd, end.bytes, REGION_BYTES, WRITABLE);
    return end;
}

static void make_ready(struct end *end, struct end *peer, struct options options) {
    struct ibv_qp_attr attr = {
            .qp_state = IBV_QPS_INIT,
            .qp_access_flags = WRITABLE,
            .dest_qp_num = peer->qp->qp_num,
            .timeout = ACK_TIMEOUT,
            .retry_cnt = RETRIES,
            .rnr_retry = options.rnr_retries,
    };
    CHECK(!ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_ACCESS_FLAGS));
    attr.qp_state = IBV_QPS_RTR;
    CHECK(!ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_DEST_QPN));
    attr.qp_state = IBV_QPS_RTS;
    CHECK(!ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY));
}

void connect_ends(struct options options) {
    a = open_end('a', options);
    b = open_end('b', options);
    make_ready(&a, &b, options);
    make_ready(&b, &a, options);
}

void set(const char *settings) {
    char command[200];
    snprintf(command, sizeof command, "softnic %s", settings);
    CHECK(system(command) == 0);
}

double seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

bool is_readable(int fd, int millis) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, millis) == 1;
}

int post(enum ibv_wr_opcode opcode, int length, int offset, uint32_t key) {
    struct ibv_send_wr *bad;
    struct ibv_send_wr wr = {
            .sg_list = &(struct ibv_sge){(uintptr_t) a.bytes, length, a.mr->lkey},
            .num_sge = 1,
            .opcode = opcode,
            .send_flags = IBV_SEND_SIGNALED,
            .wr.rdma = {(uintptr_t) b.bytes + offset, key},
    };
    return ibv_post_send(a.qp, &wr, &bad);
}

int post_receive(int length) {
    struct ibv_recv_wr *bad;
    struct ibv_recv_wr wr = {.sg_list = &(struct ibv_sge){(uintptr_t) b.bytes, length, b.mr->lkey}, .num_sge = 1};
    return ibv_post_recv(b.qp, &wr, &bad);
}

int next_status(struct end *end, int millis) {
    struct ibv_wc completion;
    while (ibv_poll_cq(end->cq, 1, &completion) != 1) {
        if (millis-- == 0) {
            return NOTHING;
        }
        usleep(1000);
    }
    return completion.status;
}

int write_status(int length, int offset, uint32_t key) {
    CHECK(!post(IBV_WR_RDMA_WRITE, length, offset, key));
    return next_status(&a, PATIENCE_MS);
}

int send_status(int length) {
    CHECK(!post(IBV_WR_SEND, length, 0, 0));
    return next_status(&a, PATIENCE_MS);
}

int next_async_event(struct end *end) {
    struct ibv_async_event event;
    if (!is_readable(end->context->async_fd, 0) || ibv_get_async_event(end->context, &event)) {
        return NOTHING;
    }
    ibv_ack_async_event(&event);
    return event.event_type;
}
