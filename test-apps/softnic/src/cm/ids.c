#include "ids.h"

#include "common/pipes.h"
#include "peers.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define MAX_FDS 65536

/* About half a second. */
#define DEFAULT_ACK_TIMEOUT 17

struct event {
    struct id *id;
    struct ucma_abi_event_resp body;
    struct event *next;
};

enum channel_state { NO_CHANNEL, EMPTY, READABLE };

pthread_mutex_t cm_mutex = PTHREAD_MUTEX_INITIALIZER;

static struct id *ids[MAX_IDS];
static struct event *events;
static _Atomic uint8_t channels[MAX_FDS];

int open_channel(void) {
    int fd = eventfd(0, EFD_CLOEXEC);
    if (fd >= MAX_FDS) {
        close(fd);
        errno = EMFILE;
        return -1;
    }
    if (fd >= 0) {
        channels[fd] = EMPTY;
    }
    return fd;
}

void forget_channel(int fd) {
    for (uint32_t handle = 1; handle < MAX_IDS; handle++) {
        if (ids[handle] && ids[handle]->channel == fd) {
            destroy_id(ids[handle]);
        }
    }
    channels[fd] = NO_CHANNEL;
}

bool is_channel(int fd) {
    return fd >= 0 && fd < MAX_FDS && channels[fd] != NO_CHANNEL;
}

/* Returns the list's end if the channel has no event. */
static struct event **first_event(int channel) {
    struct event **link = &events;
    while (*link && (*link)->id->channel != channel) {
        link = &(*link)->next;
    }
    return link;
}

static void show_readiness(int channel) {
    bool has_event = *first_event(channel);
    if (has_event && channels[channel] == EMPTY) {
        channels[channel] = READABLE;
        eventfd_write(channel, 1);
    } else if (!has_event && channels[channel] == READABLE) {
        channels[channel] = EMPTY;
        eventfd_read(channel, &(eventfd_t){0});
    }
}

struct id *create_id(int channel, uint64_t uid) {
    for (uint32_t handle = 1; handle < MAX_IDS; handle++) {
        if (!ids[handle]) {
            ids[handle] = malloc(sizeof(struct id));
            *ids[handle] = (struct id){
                    .uid = uid,
                    .handle = handle,
                    .channel = channel,
                    .socket = -1,
                    .device = NO_DEVICE,
                    .ack_timeout = DEFAULT_ACK_TIMEOUT,
            };
            return ids[handle];
        }
    }
    return NULL;
}

struct id *find_id(uint32_t handle) {
    return handle < MAX_IDS ? ids[handle] : NULL;
}

void destroy_id(struct id *id) {
    for (uint32_t handle = 1; id->has_listened && handle < MAX_IDS; handle++) {
        if (ids[handle] && ids[handle]->listener == id) {
            destroy_id(ids[handle]);
        }
    }
    for (struct event **link = &events, *event; (event = *link);) {
        if (event->id == id) {
            *link = event->next;
            free(event);
        } else {
            link = &event->next;
        }
    }
    show_readiness(id->channel);
    hang_up(id);
    ids[id->handle] = NULL;
    free(id);
}

void move_id(struct id *id, int channel) {
    int before = id->channel;
    id->channel = channel;
    show_readiness(before);
    show_readiness(channel);
}

void raise_event(struct id *id, enum rdma_cm_event_type type, int status, const struct ucma_abi_conn_param *param) {
    uint64_t uid = type == RDMA_CM_EVENT_CONNECT_REQUEST ? id->listener->uid : id->uid;
    if (!uid) {
        return;
    }
    struct event *event = malloc(sizeof *event);
    *event = (struct event){.id = id, .body = {.uid = uid, .id = id->handle, .event = type, .status = status}};
    if (param) {
        event->body.param.conn = *param;
    }
    *first_event(-1) = event;
    show_readiness(id->channel);
}

int take_event(int channel, struct ucma_abi_event_resp *out) {
    struct event **link;
    while (!*(link = first_event(channel))) {
        if (fcntl(channel, F_GETFL) & O_NONBLOCK) {
            return EAGAIN;
        }
        pthread_mutex_unlock(&cm_mutex);
        int ready = poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, -1);
        pthread_mutex_lock(&cm_mutex);
        if (ready < 0 || !is_channel(channel)) {
            return ready < 0 ? EINTR : EBADF;
        }
    }
    struct event *event = *link;
    struct id *id = event->id;
    /* A request is acknowledged on its listener. */
    (id->listener ? id->listener : id)->events_reported++;
    id->listener = NULL;
    *out = event->body;
    *link = event->next;
    free(event);
    show_readiness(channel);
    return 0;
}
