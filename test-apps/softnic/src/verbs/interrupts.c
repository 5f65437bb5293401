#include "interrupts.h"

#include "common/clock.h"
#include "common/pipes.h"
#include "completions.h"
#include "worker.h"

#include <stdlib.h>

/* Waking the worker would cost the caller about as much as this wait, and would make the event late. */
#define LONGEST_SPIN_NS 5000

struct timer {
    uint32_t cq_page;
    uint64_t due;
    struct timer *next;
};

/* Guards the list. No other lock is taken under it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct timer *timers;

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    struct channel *channel = calloc(1, sizeof *channel);
    channel->ibv.context = context;
    channel->ibv.fd = create_pipe(NO_DEVICE, &channel->pipe);
    if (channel->ibv.fd < 0) {
        free(channel);
        return NULL;
    }
    return &channel->ibv;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
    if (channel->refcnt) {
        return EBUSY;
    }
    remove_pipe(((struct channel *) channel)->pipe, channel->fd);
    free(channel);
    return 0;
}

/* Disarms the queue and raises its event, unless another thread has changed the event's time. */
static bool try_interrupt(uint32_t cq_page, uint64_t event_at, int *channel_fd) {
    struct shared_cq *cq = page(cq_page);
    if (!atomic_compare_exchange_strong(&cq->event_at, &event_at, 0)) {
        return false;
    }
    counts(cq->device)->interrupts++;
    send_event(cq->channel_pipe, channel_fd, (struct pipe_event){.queue = cq_page});
    return true;
}

static void interrupt_at(uint32_t cq_page, uint64_t due, int *channel_fd) {
    if (due <= now() + LONGEST_SPIN_NS) {
        spin_until(due);
        try_interrupt(cq_page, due, channel_fd);
        return;
    }
    struct timer *timer = malloc(sizeof *timer);
    pthread_mutex_lock(&mutex);
    *timer = (struct timer){cq_page, due, timers};
    timers = timer;
    pthread_mutex_unlock(&mutex);
    wake_worker();
}

void interrupt_if_armed(uint32_t cq_page, uint64_t due, int *channel_fd) {
    struct shared_cq *cq = page(cq_page);
    for (uint64_t event_at; (event_at = cq->event_at);) {
        /* An event is overdue if the process that put it off is slow, stopped or dead. */
        if (!due || earlier(due, event_at) <= now()) {
            if (try_interrupt(cq_page, event_at, channel_fd)) {
                return;
            }
        } else if (event_at <= due) {
            return;
        } else if (atomic_compare_exchange_strong(&cq->event_at, &event_at, due)) {
            interrupt_at(cq_page, due, channel_fd);
            return;
        }
    }
}

uint64_t raise_due_interrupts(void) {
    uint64_t next = NEVER;
    pthread_mutex_lock(&mutex);
    for (struct timer **link = &timers, *timer; (timer = *link);) {
        if (timer->due <= now()) {
            try_interrupt(timer->cq_page, timer->due, NULL);
            *link = timer->next;
            free(timer);
        } else {
            next = earlier(next, timer->due);
            link = &timer->next;
        }
    }
    pthread_mutex_unlock(&mutex);
    return next;
}

int arm_cq(struct ibv_cq *ibv, int) {
    struct shared_cq *cq = ((struct cq *) ibv)->shared;
    counts(cq->device)->arms++;
    if (!ibv->channel) {
        return 0;
    }
    /* A card would have raised an overdue event before this call, so that event must not use this arming up. */
    interrupt_if_armed(ibv->handle, NEVER, &ibv->channel->fd);
    atomic_compare_exchange_strong(&cq->event_at, &(uint64_t){0}, NEVER);
    /* These completions found the queue unarmed, but for the program they have yet to come. */
    interrupt_if_armed(ibv->handle, next_due(cq), &ibv->channel->fd);
    return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq_out, void **context_out) {
    for (struct pipe_event event; read_event(channel->fd, &event);) {
        struct cq *cq = ((struct shared_cq *) page(event.queue))->owner;
        if (cq) {
            cq->events_taken++;
            *cq_out = &cq->ibv;
            *context_out = cq->ibv.cq_context;
            return 0;
        }
    }
    return -1;
}
