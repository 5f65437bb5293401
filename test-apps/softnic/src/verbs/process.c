#include "process.h"

#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define SPINS_BEFORE_YIELDING 200
#define SPINS_BETWEEN_CHECKS 4096

int own_pid;

static __thread __attribute__((tls_model("initial-exec"))) struct thread_counts *own_counts;

static void join_once(void) {
    own_pid = getpid();
    map_fabric();
}

void join_fabric(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, join_once);
}

struct counts *counts(int device) {
    if (__builtin_expect(!own_counts, 0)) {
        uint64_t index = fabric->threads++;
        if (index >= MAX_THREADS) {
            errx(2, "softnic has counted for %u threads; start with-softnic again", MAX_THREADS);
        }
        own_counts = &fabric->counts[index];
        own_counts->pid = own_pid;
    }
    return &own_counts->of[device];
}

static bool has_died(int pid) {
    return pid && kill(pid, 0) && errno == ESRCH;
}

void lock(spin_lock *word) {
    int expected = 0;
    for (unsigned spins = 1; !atomic_compare_exchange_weak(word, &expected, own_pid); spins++) {
        if (spins > SPINS_BEFORE_YIELDING) {
            sched_yield();
        }
        /* Expecting a dead holder takes its lock over. */
        if (spins % SPINS_BETWEEN_CHECKS || !has_died(expected)) {
            expected = 0;
        }
    }
}

void unlock(spin_lock *word) {
    STORE(*word, 0);
}

void start_thread(void *(*run)(void *), const char *name) {
    /* The program's signals must go to its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, run, NULL))) {
        err(2, "starting the thread %s", name);
    }
    pthread_setname_np(thread, name);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
