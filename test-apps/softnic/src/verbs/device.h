/* The devices, as a program finds, opens and queries them. */
#pragma once
#include <infiniband/verbs.h>

#define MAX_WR 32768
#define MAX_CQE (1 << 22)
#define MAX_SGE 2
#define COMPLETION_VECTORS 4

struct context {
    /* It ends with the ibv_context that programs see. */
    struct verbs_context verbs;
    int device;
    uint32_t async_pipe;
};

#pragma GCC visibility push(hidden)

/* Brings the program's view of a device up to date with its settings. */
struct ibv_device *refresh_device(int device);

/* This process's MTU. It is not a setting, because the two ends of a connection share their device. */
enum ibv_mtu active_mtu(void);

#pragma GCC visibility pop

static inline struct context *context_of(struct ibv_context *ibv) {
    return (struct context *) verbs_get_ctx(ibv);
}
