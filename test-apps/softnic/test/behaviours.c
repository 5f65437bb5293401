/* What the device does for a program that makes no mistake. */
#include "ends.h"

#include <rdma/rdma_cma.h>
#include <string.h>
#include <sys/resource.h>

/* The device's clock is calibrated against the kernel's, and may be a little fast. */
#define CLOCK_TOLERANCE 0.99

static void write_to_the_last_byte(void) {
    CHECK(write_status(100, REGION_BYTES - 100, b.mr->rkey) == IBV_WC_SUCCESS);
    CHECK(!memcmp(b.bytes + REGION_BYTES - 101, "ba", 2) && !memcmp(b.bytes + REGION_BYTES - 1, "ab", 2));
}

static void posted_receive_is_poisoned(void) {
    set("check=1");
    post_receive(10);
    CHECK(b.bytes[0] != 'b' && b.bytes[9] != 'b' && b.bytes[10] == 'b');
}

static void take_event(struct end *end) {
    struct ibv_cq *cq;
    CHECK(is_readable(end->channel->fd, PATIENCE_MS) && !ibv_get_cq_event(end->channel, &cq, &(void *){NULL}));
    ibv_ack_cq_events(cq, 1);
}

static void arming_gives_one_event_for_a_later_completion(void) {
    for (int i = 0; i < 3; i++) {
        post_receive(10);
    }
    send_status(1);
    ibv_req_notify_cq(b.cq, 0);
    CHECK(!is_readable(b.channel->fd, 0));
    send_status(1);
    send_status(1);
    take_event(&b);
    CHECK(!is_readable(b.channel->fd, 0));
}

static void await_wake_up(struct end *end, double earliest) {
    CHECK(is_readable(end->channel->fd, PATIENCE_MS));
    CHECK(seconds() >= earliest);
    CHECK(next_status(end, 0) == IBV_WC_SUCCESS);
    take_event(end);
}

static void check_wake_ups(double latency, int rounds) {
    for (int i = 0; i < rounds; i++) {
        post_receive(10);
        ibv_req_notify_cq(a.cq, 0);
        ibv_req_notify_cq(b.cq, 0);
        double start = seconds();
        post(IBV_WR_SEND, 1, 0, 0);
        await_wake_up(&b, start + latency * CLOCK_TOLERANCE);
        await_wake_up(&a, start + 2 * latency * CLOCK_TOLERANCE);
    }
}

static void wake_up_comes_no_earlier_than_its_message(void) {
    set("latency_ns=50000000");
    check_wake_ups(0.05, 2);
}

/* The poster waits for so short a flight itself. */
static void wake_up_after_a_short_flight_is_not_early_either(void) {
    set("latency_ns=4500");
    check_wake_ups(4.5e-6, 1000);
}

static void arming_during_the_flight_gives_one_event_at_its_end(void) {
    set("latency_ns=200000000");
    post_receive(10);
    double start = seconds();
    post(IBV_WR_SEND, 1, 0, 0);
    ibv_req_notify_cq(b.cq, 0);
    ibv_req_notify_cq(b.cq, 0);
    /* A thread that lost its processor for the whole flight has armed too late. */
    if (seconds() < start + 0.2 * CLOCK_TOLERANCE) {
        await_wake_up(&b, start + 0.2 * CLOCK_TOLERANCE);
        CHECK(!is_readable(b.channel->fd, 20));
    }
}

static void objects_in_use_stay(void) {
    CHECK(ibv_destroy_cq(b.cq) == EBUSY && ibv_dealloc_pd(b.pd) == EBUSY
            && ibv_destroy_comp_channel(b.channel) == EBUSY);
}

static void peer_that_is_gone_exhausts_the_retries(void) {
    ibv_destroy_qp(b.qp);
    CHECK(send_status(1) == IBV_WC_RETRY_EXC_ERR);
}

static void cut_is_silent_and_stops_one_device(void) {
    set("soft1.cut=1");
    CHECK(write_status(1, 0, b.mr->rkey) == IBV_WC_SUCCESS);
    connect_ends((struct options){.device = 1});
    CHECK(write_status(1, 0, b.mr->rkey) == IBV_WC_RETRY_EXC_ERR && b.bytes[0] == 'b');
    CHECK(next_async_event(&b) == NOTHING);
}

static void port_reports_going_down_and_up(void) {
    struct ibv_port_attr port;
    set("soft1.down=1");
    CHECK(next_async_event(&a) == NOTHING);
    set("soft0.down=1");
    CHECK(next_async_event(&a) == IBV_EVENT_PORT_ERR && !ibv_query_port(a.context, 1, &port)
            && port.state == IBV_PORT_DOWN);
    CHECK(write_status(1, 0, b.mr->rkey) == IBV_WC_RETRY_EXC_ERR);
    set("soft0.down=0");
    CHECK(next_async_event(&a) == IBV_EVENT_PORT_ACTIVE);
}

static void memlock_limit_holds_if_asked_for(void) {
    /* The two ends have locked a page each. */
    CHECK(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){3 * 4096, 3 * 4096}));
    set("memlock=1");
    struct ibv_mr *third = ibv_reg_mr(a.pd, a.bytes, 1, 0);
    CHECK(third && !ibv_reg_mr(a.pd, a.bytes, 1, 0) && errno == ENOMEM);
    ibv_dereg_mr(third);
    CHECK(ibv_reg_mr(a.pd, a.bytes, 1, 0));
    set("memlock=0");
    CHECK(ibv_reg_mr(a.pd, a.bytes, 1, 0));
}

static struct rdma_cm_id *expect_event(struct rdma_event_channel *channel, enum rdma_cm_event_type type) {
    struct rdma_cm_event *event;
    CHECK(is_readable(channel->fd, PATIENCE_MS) && !rdma_get_cm_event(channel, &event) && event->event == type);
    struct rdma_cm_id *id = event->id;
    rdma_ack_cm_event(event);
    return id;
}

static void request_waits_for_a_cut_and_ids_hear_of_a_removal(void) {
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *listener, *client;
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(7)}, second = any;
    second.sin_addr.s_addr = htonl(198u << 24 | 18 << 16 | 1 << 8 | 1);
    CHECK(!rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP)
            && !rdma_create_id(channel, &client, NULL, RDMA_PS_TCP));
    CHECK(!rdma_bind_addr(listener, (struct sockaddr *) &any) && !rdma_listen(listener, 1));
    CHECK(!rdma_resolve_addr(client, NULL, (struct sockaddr *) &second, PATIENCE_MS));
    expect_event(channel, RDMA_CM_EVENT_ADDR_RESOLVED);
    CHECK(!rdma_resolve_route(client, PATIENCE_MS));
    expect_event(channel, RDMA_CM_EVENT_ROUTE_RESOLVED);

    set("soft1.cut=1");
    CHECK(!rdma_connect(client, &(struct rdma_conn_param){0}) && !is_readable(channel->fd, 100));
    set("soft1.cut=0");
    struct rdma_cm_id *request = expect_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST);
    CHECK(!strcmp(ibv_get_device_name(request->verbs->device), "soft1"));

    set("soft1.removed=1");
    CHECK(expect_event(channel, RDMA_CM_EVENT_DEVICE_REMOVAL) == client);
    CHECK(next_async_event(&a) == NOTHING && !ibv_get_device_list(NULL)[1]);
}

const struct test_case behaviours[] = {
        CASE(write_to_the_last_byte, none),
        CASE(posted_receive_is_poisoned, none),
        CASE(arming_gives_one_event_for_a_later_completion, none),
        CASE(wake_up_comes_no_earlier_than_its_message, none),
        CASE(wake_up_after_a_short_flight_is_not_early_either, none),
        CASE(arming_during_the_flight_gives_one_event_at_its_end, none),
        CASE(objects_in_use_stay, none),
        CASE(peer_that_is_gone_exhausts_the_retries, none),
        CASE(cut_is_silent_and_stops_one_device, none),
        CASE(port_reports_going_down_and_up, none),
        CASE(memlock_limit_holds_if_asked_for, none),
        CASE(request_waits_for_a_cut_and_ids_hear_of_a_removal, none),
        {0},
};
