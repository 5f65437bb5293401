/*
 * The files in this folder play the kernel's connection manager for the real librdmacm, and so for rsockets too. This
 * one keeps the ids, and the events that wait on each channel. A channel is an eventfd, which is readable while it has
 * an event. Everything needs cm_mutex, unless it says otherwise.
 */
#pragma once
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_cma_abi.h>
#include <stdbool.h>

#define MAX_IDS 65536

enum id_state {
    IDLE,
    LISTENING,
    RESOLVED,
    ROUTED,
    CONNECTING,
    REPLIED,
    INCOMING,
    REQUESTED,
    ACCEPTED,
    ESTABLISHED,
    OVER
};

/* The connecting end chooses these for both ends. */
struct path {
    uint8_t mtu, tos, retries;
};

struct id {
    /* librdmacm's name for the id. It is 0 until a request is accepted. */
    uint64_t uid;

    uint32_t handle, events_reported;
    int channel, socket, device, peer_device;
    enum id_state state;
    bool has_route, has_listened;

    /* Whether a message waits for a cut cable. */
    bool is_held;

    uint8_t ack_timeout, tos;
    struct path path;
    struct sockaddr_in6 local, remote;
    struct ucma_abi_conn_param peer;

    /* Set until the id's request has been reported. */
    struct id *listener;
};

#pragma GCC visibility push(hidden)

extern pthread_mutex_t cm_mutex;

/* Returns the descriptor, or -1. */
int open_channel(void);
void forget_channel(int fd);

/* Needs no lock. */
bool is_channel(int fd);

/* Both return NULL if there is none. */
struct id *create_id(int channel, uint64_t uid);
struct id *find_id(uint32_t handle);

void destroy_id(struct id *id);
void move_id(struct id *id, int channel);

/* param may be NULL. */
void raise_event(struct id *id, enum rdma_cm_event_type type, int status, const struct ucma_abi_conn_param *param);

/* Gives the lock up while it waits. Returns 0 or an errno. */
int take_event(int channel, struct ucma_abi_event_resp *out);

#pragma GCC visibility pop
