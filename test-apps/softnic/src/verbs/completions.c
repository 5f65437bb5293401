#include "completions.h"

#include "common/clock.h"
#include "common/pipes.h"
#include "device.h"
#include "interrupts.h"
#include "queue_pairs.h"

#include <stdlib.h>

static struct cq_ring *ring_of(struct shared_cq *cq, int which) {
    return (struct cq_ring *) ((char *) (cq + 1) + which * (size_t) cq->ring_bytes);
}

static size_t shared_bytes(size_t ring_bytes) {
    return sizeof(struct shared_cq) + RINGS * ring_bytes;
}

/* A card may round the size up. This device gives exactly what is asked for, so that an overrun shows. */
struct ibv_cq *ibv_create_cq(
        struct ibv_context *context, int size, void *user, struct ibv_comp_channel *channel, int vector) {
    if (size < 1 || size > MAX_CQE || vector < 0 || vector >= COMPLETION_VECTORS) {
        return refuse(EINVAL);
    }
    uint32_t entries = round_to_power_of_two(size + (size == 1));
    uint32_t ring_bytes = sizeof(struct cq_ring) + entries * sizeof(struct cq_entry);
    struct cq *cq = calloc(1, sizeof *cq);
    cq->ibv = (struct ibv_cq){
            .context = context,
            .channel = channel,
            .cq_context = user,
            .cqe = size,
            .handle = take_queue_pages(shared_bytes(ring_bytes)),
            .mutex = PTHREAD_MUTEX_INITIALIZER,
            .cond = PTHREAD_COND_INITIALIZER,
    };
    cq->shared = page(cq->ibv.handle);
    *cq->shared = (struct shared_cq){
            .owner = cq,
            .device = context_of(context)->device,
            .size = size,
            .mask = entries - 1,
            .ring_bytes = ring_bytes,
            .channel_pipe = channel ? ((struct channel *) channel)->pipe : 0,
            .async_pipe = context_of(context)->async_pipe,
    };
    if (channel) {
        __sync_fetch_and_add(&channel->refcnt, 1);
    }
    counts(cq->shared->device)->live_completion_queues++;
    return &cq->ibv;
}

int ibv_destroy_cq(struct ibv_cq *ibv) {
    struct cq *cq = (struct cq *) ibv;
    if (cq->users) {
        return EBUSY;
    }
    erase(ibv->handle * PAGE, shared_bytes(cq->shared->ring_bytes));
    /* As in the real library, this waits until the program has acknowledged every event that it took. */
    pthread_mutex_lock(&ibv->mutex);
    while (ibv->comp_events_completed != cq->events_taken) {
        pthread_cond_wait(&ibv->cond, &ibv->mutex);
    }
    pthread_mutex_unlock(&ibv->mutex);
    if (ibv->channel) {
        __sync_fetch_and_sub(&ibv->channel->refcnt, 1);
    }
    counts(context_of(ibv->context)->device)->live_completion_queues--;
    free(cq);
    return 0;
}

static bool has_room_at(struct shared_cq *cq, struct cq_ring *ring, uint32_t index) {
    if (index - LOAD(ring->known_head) < cq->size) {
        return true;
    }
    uint32_t head = LOAD(ring->head);
    STORE(ring->known_head, head);
    return index - head < cq->size;
}

void complete(uint32_t cq_page, const struct completion *completion, int *channel_fd) {
    struct shared_cq *cq = page(cq_page);
    struct cq_ring *ring =
            ring_of(cq, completion->due && !(completion->opcode & IBV_WC_RECV) ? ACKNOWLEDGEMENTS : ARRIVALS);
    uint32_t index = ring->tail++;
    if (!has_room_at(cq, ring, index)) {
        if (!atomic_exchange(&cq->has_overrun, true)) {
            MISTAKE(cq->device, cq_overruns, "a completion queue of %u entries overran", cq->size);
            send_event(cq->async_pipe, NULL, (struct pipe_event){cq_page, IBV_EVENT_CQ_ERR});
        }
        return;
    }
    struct cq_entry *entry = &ring->entries[index & cq->mask];
    entry->completion = *completion;
    /* A full fence: either the owner's poll after arming sees this entry, or this thread sees the arming. */
    atomic_exchange(&entry->stamp, index + 1);
    __builtin_prefetch(&ring->entries[(index + 2) & cq->mask], 1);
    interrupt_if_armed(cq_page, completion->due, channel_fd);
}

static struct completion *published(struct shared_cq *cq, struct cq_ring *ring, uint32_t index) {
    struct cq_entry *entry = &ring->entries[index & cq->mask];
    return LOAD(entry->stamp) == index + 1 ? &entry->completion : NULL;
}

/* Returns false for a completion whose queue pair has been destroyed. */
static bool deliver(const struct completion *completion, struct ibv_wc *out) {
    struct shared_qp *qp = page(completion->qp_num);
    if (!qp->owner) {
        return false;
    }
    if (completion->opcode & IBV_WC_RECV) {
        STORE(qp->receives_freed, completion->freed);
    } else {
        STORE(qp->sends_freed, completion->freed);
    }
    /* After an error a card defines only the id, the status and the queue pair, so the rest is made useless. */
    *out = (struct ibv_wc){
            .wr_id = completion->wr_id,
            .status = completion->status,
            .qp_num = completion->qp_num,
            .opcode = completion->status ? 0xFF : completion->opcode,
            .byte_len = completion->status ? UINT32_MAX : completion->length,
            .imm_data = completion->immediate,
            .wc_flags = completion->flags,
    };
    return true;
}

static inline int drain(struct shared_cq *cq, struct cq_ring *ring, int room, struct ibv_wc *out) {
    uint64_t time = 0;
    int found = 0;
    uint32_t head = LOAD(ring->head);
    for (struct completion *next; found < room && (next = published(cq, ring, head));) {
        if (next->data) {
            /* A card leaves small messages in the cache. */
            __builtin_prefetch((char *) next->data);
            __builtin_prefetch((char *) next->data + 64);
        }
        if (next->due > time && next->due > (time = now())) {
            break;
        }
        found += deliver(next, &out[found]);
        STORE(ring->head, ++head);
    }
    return found;
}

int poll_cq(struct ibv_cq *ibv, int room, struct ibv_wc *out) {
    struct cq *cq = (struct cq *) ibv;
    struct shared_cq *shared = cq->shared;
    lock(&cq->poll_lock);
    int found = drain(shared, ring_of(shared, ACKNOWLEDGEMENTS), room, out);
    found += drain(shared, ring_of(shared, ARRIVALS), room - found, out + found);
    unlock(&cq->poll_lock);
    struct counts *count = counts(shared->device);
    count->polls++;
    count->empty_polls += !found;
    count->completions += found;
    return !found && LOAD(shared->has_overrun) ? -EIO : found;
}

uint64_t next_due(struct shared_cq *cq) {
    uint64_t first = NEVER;
    for (int which = 0; which < RINGS && !cq->has_overrun; which++) {
        struct cq_ring *ring = ring_of(cq, which);
        for (uint32_t index = ring->head, tail = ring->tail; index != tail; index++) {
            struct completion *next = published(cq, ring, index);
            if (next && next->due && next->due > now()) {
                first = earlier(first, next->due);
                break;
            }
        }
    }
    return first;
}
