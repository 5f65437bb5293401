#include "peers.h"

#include "addresses.h"
#include "common/pipes.h"
#include "verbs/process.h"

#include <sys/epoll.h>
#include <unistd.h>

#define BACKLOG 4096
#define CHECK_CUTS_EVERY_MS 10

/* InfiniBand's reject reasons, and the room for private data in each of its messages. */
enum { NO_LISTENER = 8, CONSUMER_REJECT = 28 };
enum { REQUEST_BYTES = 56, REPLY_BYTES = 196, REJECT_BYTES = 148 };

/* What one id tells the other is the event that the other is to get. */
struct message {
    uint32_t event, status;
    struct sockaddr_in6 from, to;
    int from_device, to_device;
    struct path path;
    struct ucma_abi_conn_param param;
};

/* Its keys are the ids' handles, and MAX_IDS plus a device's number for that device's news. */
static int epoll_fd = -1;
static int news_fds[DEVICES];
static int held_ids;

static void watch(int fd, uint32_t key) {
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN, .data.u32 = key});
}

static bool has_cut_path(struct id *id) {
    return is_cut_off(id->device) || is_cut_off(id->peer_device);
}

static void set_held(struct id *id, bool is_held) {
    held_ids += is_held - id->is_held;
    id->is_held = is_held;
}

void hang_up(struct id *id) {
    if (id->socket >= 0) {
        epoll_ctl(epoll_fd, EPOLL_CTL_DEL, id->socket, NULL);
        close(id->socket);
    }
    set_held(id, false);
    id->socket = -1;
    id->state = OVER;
}

/* Private data arrives padded to its full room, as on InfiniBand. */
static void tell(struct id *id, uint32_t event, int status, const struct ucma_abi_conn_param *param, int room) {
    struct message message = {event, status, id->local, id->remote, id->device, id->peer_device, id->path, {0}};
    if (param) {
        message.param = *param;
        message.param.private_data_len = room;
        message.param.responder_resources = param->initiator_depth;
        message.param.initiator_depth = param->responder_resources;
    }
    send(id->socket, &message, sizeof message, MSG_NOSIGNAL);
}

int listen_on(struct id *id) {
    if (id->state > LISTENING || listen(id->socket, BACKLOG)) {
        return EINVAL;
    }
    id->state = LISTENING;
    id->has_listened = true;
    watch(id->socket, id->handle);
    return 0;
}

int send_request(struct id *id, const struct ucma_abi_conn_param *param) {
    if (id->state != ROUTED || param->private_data_len > REQUEST_BYTES) {
        return EINVAL;
    }
    id->state = CONNECTING;
    id->path.retries = param->retry_count;
    if (find_listener(id)) {
        watch(id->socket, id->handle);
        tell(id, RDMA_CM_EVENT_CONNECT_REQUEST, 0, param, REQUEST_BYTES);
    } else if (!has_cut_path(id)) {
        hang_up(id);
        raise_event(id, RDMA_CM_EVENT_REJECTED, NO_LISTENER, NULL);
    }
    return 0;
}

int send_acceptance(struct id *id, uint64_t uid, const struct ucma_abi_conn_param *param) {
    if (id->state == REPLIED) {
        id->state = ESTABLISHED;
        tell(id, RDMA_CM_EVENT_ESTABLISHED, 0, NULL, 0);
        return 0;
    }
    if (id->state != REQUESTED || param->private_data_len > REPLY_BYTES) {
        return EINVAL;
    }
    id->uid = uid;
    id->state = ACCEPTED;
    tell(id, RDMA_CM_EVENT_CONNECT_RESPONSE, 0, param, REPLY_BYTES);
    return 0;
}

int send_rejection(struct id *id, const struct ucma_abi_conn_param *param) {
    if (id->state != REQUESTED || param->private_data_len > REJECT_BYTES) {
        return EINVAL;
    }
    tell(id, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT, param, REJECT_BYTES);
    hang_up(id);
    return 0;
}

int send_disconnect(struct id *id) {
    if (id->state != ESTABLISHED && id->state != ACCEPTED) {
        return id->state == OVER ? 0 : EINVAL;
    }
    tell(id, RDMA_CM_EVENT_DISCONNECTED, 0, NULL, 0);
    hang_up(id);
    raise_event(id, RDMA_CM_EVENT_DISCONNECTED, 0, NULL);
    return 0;
}

static void take_connection(struct id *listener) {
    int socket = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0) {
        return;
    }
    struct id *id = create_id(listener->channel, 0);
    if (!id) {
        close(socket);
        return;
    }
    id->socket = socket;
    id->listener = listener;
    id->state = INCOMING;
    watch(socket, id->handle);
}

static void act_on(struct id *id, const struct message *message) {
    switch (message->event) {
    case RDMA_CM_EVENT_CONNECT_REQUEST:
        id->local = message->to;
        id->remote = message->from;
        id->path = message->path;
        id->has_route = true;
        id->peer = message->param;
        id->state = REQUESTED;
        break;
    case RDMA_CM_EVENT_CONNECT_RESPONSE:
        id->peer = message->param;
        id->state = REPLIED;
        break;
    case RDMA_CM_EVENT_ESTABLISHED:
        id->state = ESTABLISHED;
        break;
    default:
        hang_up(id);
    }
    raise_event(id, message->event, message->status, &message->param);
}

/* What the peer's kernel sends when an id is destroyed, or its process dies. */
static struct message farewell_for(struct id *id) {
    if (id->state == ESTABLISHED) {
        return (struct message){.event = RDMA_CM_EVENT_DISCONNECTED};
    }
    return (struct message){
            .event = RDMA_CM_EVENT_REJECTED, .status = CONSUMER_REJECT, .param.private_data_len = REJECT_BYTES};
}

static void take_message(struct id *id) {
    struct message message;
    ssize_t length = recv(id->socket, &message, sizeof message, MSG_PEEK);
    /* The kernel reports a peer that closed with messages unread first, but that peer's own are still to be read. */
    if (length < 0 && (errno == EAGAIN || errno == ECONNRESET)) {
        return;
    }
    bool has_ended = length != sizeof message;
    if (id->state == INCOMING) {
        if (has_ended) {
            destroy_id(id);
            return;
        }
        id->device = message.to_device;
        id->peer_device = message.from_device;
    }
    /* A real peer repeats its message, so it arrives soon after the cable is mended. */
    if (has_cut_path(id)) {
        epoll_ctl(epoll_fd, EPOLL_CTL_DEL, id->socket, NULL);
        set_held(id, true);
        return;
    }
    if (has_ended) {
        message = farewell_for(id);
    } else {
        recv(id->socket, NULL, 0, 0);
    }
    act_on(id, &message);
}

static void release_mended_ids(void) {
    for (uint32_t handle = 1, unseen = held_ids; unseen > 0; handle++) {
        struct id *id = find_id(handle);
        if (id && id->is_held) {
            unseen--;
            if (!has_cut_path(id)) {
                set_held(id, false);
                watch(id->socket, handle);
            }
        }
    }
}

static void take_news(int device) {
    struct pipe_event news;
    if (!read_event(news_fds[device], &news) || news.type != IBV_EVENT_DEVICE_FATAL) {
        return;
    }
    for (uint32_t handle = 1; handle < MAX_IDS; handle++) {
        struct id *id = find_id(handle);
        if (id && id->device == device) {
            hang_up(id);
            raise_event(id, RDMA_CM_EVENT_DEVICE_REMOVAL, 0, NULL);
        }
    }
}

static void serve(uint32_t key) {
    /* Since epoll_wait returned, the id may have been destroyed, and its handle used again. */
    struct id *id = find_id(key);
    if (key >= MAX_IDS) {
        take_news(key - MAX_IDS);
    } else if (id && id->state == LISTENING) {
        take_connection(id);
    } else if (id && id->state >= CONNECTING && id->state != OVER) {
        take_message(id);
    }
}

static void *run_server(void *) {
    for (int timeout_ms = -1;;) {
        struct epoll_event ready;
        int count = epoll_wait(epoll_fd, &ready, 1, timeout_ms);
        pthread_mutex_lock(&cm_mutex);
        if (count == 1) {
            serve(ready.data.u32);
        }
        release_mended_ids();
        timeout_ms = held_ids ? CHECK_CUTS_EVERY_MS : -1;
        pthread_mutex_unlock(&cm_mutex);
    }
    return NULL;
}

void start_serving(void) {
    if (epoll_fd >= 0) {
        return;
    }
    join_fabric();
    epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    for (int device = 0; device < DEVICES; device++) {
        news_fds[device] = create_pipe(device, &(uint32_t){0});
        watch(news_fds[device], MAX_IDS + device);
    }
    start_thread(run_server, "softnic-cm");
}
