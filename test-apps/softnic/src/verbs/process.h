/* What all parts of the library need in a program's process: counts, locks and threads. */
#pragma once
#include "common/fabric.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>

#define LOAD(word) atomic_load_explicit(&(word), memory_order_acquire)
#define STORE(word, value) atomic_store_explicit(&(word), value, memory_order_release)

/* Counts a mistake of the program's, and names it the first few times in each thread. */
#define MISTAKE(device, count, format, ...) \
    do { \
        if (counts(device)->count++ < 3) { \
            fprintf(stderr, "softnic[%d]: " format "\n", own_pid, ##__VA_ARGS__); \
        } \
    } while (0)

/* Holds its owner's process id, or 0. It works between processes too. */
typedef _Atomic int spin_lock;

#pragma GCC visibility push(hidden)

extern int own_pid;

/* Maps the fabric on the first call. Most processes that load this library never use the device. */
void join_fabric(void);

/* The calling thread's counts. */
struct counts *counts(int device);

void lock(spin_lock *word);
void unlock(spin_lock *word);

void start_thread(void *(*run)(void *), const char *name);

#pragma GCC visibility pop

static inline void *refuse(int error) {
    errno = error;
    return NULL;
}

static inline uint32_t round_to_power_of_two(uint32_t n) {
    return n < 2 ? 1 : 1u << (32 - __builtin_clz(n - 1));
}
