#include "worker.h"

#include "common/clock.h"
#include "interrupts.h"
#include "transfer.h"

#include <semaphore.h>
#include <sys/prctl.h>

#define TIMER_SLACK_NS 1000

/* Guards the list. It is taken before any spin lock. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct qp *queue_pairs;

static sem_t work;

static uint64_t run_waiting_queue_pairs(void) {
    uint64_t again_at = NEVER;
    pthread_mutex_lock(&mutex);
    for (struct qp *qp = queue_pairs; qp; qp = qp->next) {
        if (qp->is_waiting) {
            lock(&qp->send_lock);
            again_at = earlier(again_at, run_requests(qp));
            unlock(&qp->send_lock);
        }
    }
    pthread_mutex_unlock(&mutex);
    return again_at;
}

static void sleep_until(uint64_t time) {
    uint64_t start = now();
    if (time == NEVER) {
        sem_wait(&work);
    } else if (time > start) {
        uint64_t end = monotonic_ns() + (time - start);
        sem_clockwait(&work, CLOCK_MONOTONIC, &(struct timespec){end / SECOND_NS, end % SECOND_NS});
    }
    while (sem_trywait(&work) == 0) {
    }
}

static void *run_worker(void *) {
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
    while (true) {
        uint64_t again_at = run_waiting_queue_pairs();
        sleep_until(earlier(again_at, raise_due_interrupts()));
    }
    return NULL;
}

static void start_worker(void) {
    sem_init(&work, 0, 0);
    start_thread(run_worker, "softnic");
}

void wake_worker(void) {
    sem_post(&work);
}

void add_to_worker(struct qp *qp) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_worker);
    pthread_mutex_lock(&mutex);
    qp->next = queue_pairs;
    queue_pairs = qp;
    pthread_mutex_unlock(&mutex);
}

void remove_from_worker(struct qp *qp) {
    pthread_mutex_lock(&mutex);
    struct qp **link = &queue_pairs;
    while (*link != qp) {
        link = &(*link)->next;
    }
    *link = qp->next;
    pthread_mutex_unlock(&mutex);
}

void await_running_requests(struct ibv_pd *pd) {
    pthread_mutex_lock(&mutex);
    for (struct qp *qp = queue_pairs; qp; qp = qp->next) {
        if (qp->ibv.pd->handle == pd->handle) {
            lock(&qp->send_lock);
            unlock(&qp->send_lock);
        }
    }
    pthread_mutex_unlock(&mutex);
}
