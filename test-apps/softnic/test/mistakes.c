/* Each case makes one mistake that the device must catch, and checks that it answers as the verbs say. */
#include "ends.h"

#include <pthread.h>

static void write_past_the_end(void) {
    post_receive(10);
    CHECK(write_status(100, REGION_BYTES - 99, b.mr->rkey) == IBV_WC_REM_ACCESS_ERR);
    CHECK(b.bytes[REGION_BYTES - 1] == 'b' && b.bytes[REGION_BYTES] == 'b');
    CHECK(next_status(&b, 0) == IBV_WC_WR_FLUSH_ERR && send_status(1) == IBV_WC_WR_FLUSH_ERR);
    CHECK(next_async_event(&b) == IBV_EVENT_QP_ACCESS_ERR);
}

static void write_before_the_start(void) {
    CHECK(write_status(1, -1, b.mr->rkey) == IBV_WC_REM_ACCESS_ERR);
}

static void key_of_another_domain(void) {
    CHECK(write_status(1, 0, ibv_reg_mr(a.pd, b.bytes, REGION_BYTES, WRITABLE)->rkey) == IBV_WC_REM_ACCESS_ERR);
}

static void key_without_the_right(void) {
    uint32_t key = ibv_reg_mr(b.pd, b.bytes, REGION_BYTES, IBV_ACCESS_LOCAL_WRITE)->rkey;
    CHECK(write_status(1, 0, key) == IBV_WC_REM_ACCESS_ERR);
}

static void key_that_has_ended(void) {
    uint32_t key = b.mr->rkey;
    ibv_dereg_mr(b.mr);
    CHECK(write_status(1, 0, key) == IBV_WC_REM_ACCESS_ERR && b.bytes[0] == 'b');
}

static void source_beyond_its_region(void) {
    CHECK(write_status(REGION_BYTES + 1, 0, b.mr->rkey) == IBV_WC_LOC_PROT_ERR);
}

static void receive_that_is_too_short(void) {
    post_receive(10);
    CHECK(send_status(11) == IBV_WC_REM_INV_REQ_ERR && next_status(&b, 0) == IBV_WC_LOC_LEN_ERR);
}

static void receive_whose_key_has_ended(void) {
    post_receive(10);
    ibv_dereg_mr(b.mr);
    CHECK(send_status(1) == IBV_WC_REM_OP_ERR && next_status(&b, 0) == IBV_WC_LOC_PROT_ERR);
}

static void no_receive(void) {
    CHECK(send_status(1) == IBV_WC_RNR_RETRY_EXC_ERR);
}

static void late_receive(void) {
    connect_ends((struct options){.rnr_retries = 7});
    post(IBV_WR_SEND, 1, 0, 0);
    CHECK(next_status(&a, 20) == NOTHING);
    post_receive(10);
    CHECK(next_status(&a, PATIENCE_MS) == IBV_WC_SUCCESS && next_status(&b, 0) == IBV_WC_SUCCESS);
}

static void send_queue_that_was_not_polled(void) {
    for (int i = 0; i < DEPTH; i++) {
        CHECK(!post(IBV_WR_RDMA_WRITE, 1, 0, b.mr->rkey));
    }
    CHECK(post(IBV_WR_RDMA_WRITE, 1, 0, b.mr->rkey) == ENOMEM);
    CHECK(next_status(&a, 0) == IBV_WC_SUCCESS && !post(IBV_WR_RDMA_WRITE, 1, 0, b.mr->rkey));
}

static void receive_queue_that_was_not_polled(void) {
    for (int i = 0; i < DEPTH; i++) {
        CHECK(!post_receive(10) && send_status(1) == IBV_WC_SUCCESS);
    }
    CHECK(post_receive(10) == ENOMEM);
    CHECK(next_status(&b, 0) == IBV_WC_SUCCESS && !post_receive(10));
}

static void completion_queue_that_is_too_small(void) {
    connect_ends((struct options){.completions = 3});
    for (int i = 0; i < 4; i++) {
        CHECK(next_async_event(&a) == NOTHING);
        post(IBV_WR_RDMA_WRITE, 1, 0, b.mr->rkey);
    }
    CHECK(next_async_event(&a) == IBV_EVENT_CQ_ERR);
}

static void buffer_that_is_used_again_too_soon(void) {
    set("check=1 late_us=20000");
    /* The delay is random, so the DMA sometimes comes before the change. */
    for (char letter = 'c'; letter < 'z'; letter++) {
        post(IBV_WR_RDMA_WRITE, 100, 0, b.mr->rkey);
        a.bytes[50] = letter;
        CHECK(next_status(&a, PATIENCE_MS) == IBV_WC_SUCCESS);
        if (b.bytes[50] == letter) {
            return;
        }
    }
    errx(1, "no DMA came late");
}

static void *post_slowly(void *) {
    post(IBV_WR_RDMA_WRITE, 1, 0, b.mr->rkey);
    return NULL;
}

static void two_threads_in_one_thread_domain(void) {
    connect_ends((struct options){.in_thread_domain = true});
    set("check=1 doorbell_ns=500000000");
    pthread_t other;
    CHECK(!pthread_create(&other, NULL, post_slowly, NULL));
    post_slowly(NULL);
    pthread_join(other, NULL);
}

const struct test_case mistakes[] = {
        CASE(write_past_the_end, access_errors),
        CASE(write_before_the_start, access_errors),
        CASE(key_of_another_domain, access_errors),
        CASE(key_without_the_right, access_errors),
        CASE(key_that_has_ended, access_errors),
        CASE(source_beyond_its_region, access_errors),
        CASE(receive_that_is_too_short, access_errors),
        CASE(receive_whose_key_has_ended, access_errors),
        CASE(no_receive, rnr),
        CASE(late_receive, rnr),
        CASE(send_queue_that_was_not_polled, queue_full),
        CASE(receive_queue_that_was_not_polled, queue_full),
        CASE(completion_queue_that_is_too_small, cq_overruns),
        CASE(buffer_that_is_used_again_too_soon, buffer_changed),
        CASE(two_threads_in_one_thread_domain, shared_domains),
        {0},
};
