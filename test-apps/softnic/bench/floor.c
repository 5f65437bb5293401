/*
 * The floor for the agent: plain verbs with its message (64 B and a header of 12), its window and its signalling.
 *
 *   softnic-floor round-trip ADDRESS MILLIS   prints the median and the mean in microseconds
 *   softnic-floor stream ADDRESS MILLIS       prints messages a second, with one post for each
 *   softnic-floor copy BYTES RING_BYTES MILLIS   prints the bytes a second that memcpy puts into a ring
 */
#include <err.h>
#include <rdma/rdma_verbs.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MUST(holds) ((holds) ? (void) 0 : err(1, "%s", #holds))

enum {
    SLOTS = 64,
    SLOT_BYTES = 2112,
    MESSAGE_BYTES = 76,
    INLINE_BYTES = 220,
    BATCH = 16,
    RESERVE = 4,
    SAMPLES = 1 << 20,
    POSTS_PER_CLOCK_READING = 256,
    PATIENCE_SECONDS = 60,
    STOP = 1,
};

static struct rdma_cm_id *id;
static struct ibv_cq *cq;
static struct ibv_mr *mr;
static char slots[SLOTS][SLOT_BYTES] __attribute__((aligned(4096))), message[MESSAGE_BYTES];
static long sent, completed, arrived, taken, samples[SAMPLES];

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void post_receive(long number) {
    MUST(!rdma_post_recv(id, NULL, slots[number % SLOTS], SLOT_BYTES, mr));
}

static void poll_once(void) {
    struct ibv_wc done[BATCH];
    int count = ibv_poll_cq(cq, BATCH, done);
    MUST(count >= 0);
    for (int i = 0; i < count; i++) {
        MUST(done[i].status == IBV_WC_SUCCESS);
        completed = done[i].wr_id ? (long) done[i].wr_id : completed;
        arrived += !done[i].wr_id;
    }
}

static void send_message(void) {
    while (sent - completed >= 3 * SLOTS) {
        poll_once();
    }
    sent++;
    int flags = IBV_SEND_INLINE | (sent % BATCH ? 0 : IBV_SEND_SIGNALED);
    MUST(!rdma_post_send(id, (void *) sent, message, MESSAGE_BYTES, NULL, flags));
}

static void receive_message(void) {
    while (arrived == taken) {
        poll_once();
    }
    memcpy(message, slots[taken++ % SLOTS], MESSAGE_BYTES);
}

static void open_queues(void) {
    MUST(cq = ibv_create_cq(id->verbs, 4 * SLOTS, NULL, NULL, 0));
    struct ibv_qp_init_attr init = {
            .send_cq = cq, .recv_cq = cq, .cap = {3 * SLOTS, SLOTS, 1, 1, INLINE_BYTES}, .qp_type = IBV_QPT_RC};
    MUST(!rdma_create_qp(id, NULL, &init) && (mr = rdma_reg_msgs(id, slots, sizeof slots)));
    for (int slot = 0; slot < SLOTS; slot++) {
        post_receive(slot);
    }
}

/* Forks, and returns in both processes once they are connected. Returns true in the server. */
static bool connect_ends(const char *host, long millis) {
    int listening[2];
    MUST(!pipe(listening));
    bool is_server = !fork();
    alarm(PATIENCE_SECONDS + millis / 1000);
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(is_server, &core);
    sched_setaffinity(0, sizeof core, &core);

    struct rdma_addrinfo hints = {.ai_flags = is_server ? RAI_PASSIVE : 0, .ai_port_space = RDMA_PS_TCP}, *address;
    struct rdma_conn_param retries = {.retry_count = 7, .rnr_retry_count = 7};
    MUST(!rdma_getaddrinfo(host, "7471", &hints, &address) && !rdma_create_ep(&id, address, NULL, NULL));
    if (is_server) {
        MUST(!rdma_listen(id, 1) && write(listening[1], "", 1) == 1 && !rdma_get_request(id, &id));
    } else {
        MUST(read(listening[0], message, 1) == 1);
    }
    open_queues();
    MUST(!(is_server ? rdma_accept : rdma_connect)(id, &retries));
    return is_server;
}

static void serve(bool is_stream) {
    do {
        receive_message();
        if (!is_stream && message[0] != STOP) {
            send_message();
        }
        post_receive(taken - 1);
        if (is_stream && taken % BATCH == 0 && message[0] != STOP) {
            send_message();
        }
    } while (message[0] != STOP);
}

static int compare(const void *one, const void *other) {
    return (*(long *) one > *(long *) other) - (*(long *) one < *(long *) other);
}

static void time_round_trips(long millis) {
    long begin = now(), at = begin, trips = 0;
    while (at - begin < millis * 1000000) {
        send_message();
        if (trips) {
            post_receive(taken - 1);
        }
        receive_message();
        long before = at;
        at = now();
        samples[trips++ % SAMPLES] = at - before;
    }
    long kept = trips < SAMPLES ? trips : SAMPLES;
    qsort(samples, kept, sizeof *samples, compare);
    printf("%f %f\n", samples[kept / 2] / 1e3, (at - begin) / 1e3 / trips);
}

static void await_credit(void) {
    while (sent - taken * BATCH >= SLOTS - RESERVE) {
        receive_message();
        post_receive(taken - 1);
    }
}

static void time_stream(long millis) {
    long begin = now(), at = begin;
    for (; at - begin < millis * 1000000; at = sent % POSTS_PER_CLOCK_READING ? at : now()) {
        send_message();
        await_credit();
    }
    printf("%f\n", sent * 1e9 / (at - begin));
}

static void time_copies(long bytes, long ring_bytes, long millis) {
    char *source = aligned_alloc(4096, bytes), *ring = aligned_alloc(4096, ring_bytes);
    MUST(source && ring && bytes <= ring_bytes);
    memset(source, 1, bytes);
    memset(ring, 2, ring_bytes);
    long begin = now(), at = begin, copies = 0;
    for (; at - begin < millis * 1000000; at = now()) {
        memcpy(ring + copies++ % (ring_bytes / bytes) * bytes, source, bytes);
        /* Nothing reads the ring, so the compiler would drop the copy. */
        __asm__ volatile("" : : "r"(ring) : "memory");
    }
    printf("%f\n", copies * bytes * 1e9 / (at - begin));
}

int main(int count, char **words) {
    if (count == 5 && !strcmp(words[1], "copy")) {
        time_copies(atol(words[2]), atol(words[3]), atol(words[4]));
        return 0;
    }
    bool is_stream = count == 4 && !strcmp(words[1], "stream");
    if (!is_stream && (count != 4 || strcmp(words[1], "round-trip"))) {
        errx(2, "usage: softnic-floor round-trip|stream ADDRESS MILLIS, or copy BYTES RING_BYTES MILLIS");
    }
    long millis = atol(words[3]);
    if (connect_ends(words[2], millis)) {
        serve(is_stream);
        return 0;
    }
    (is_stream ? time_stream : time_round_trips)(millis);
    message[0] = STOP;
    send_message();
    int status;
    MUST(wait(&status) > 0);
    return status != 0;
}
