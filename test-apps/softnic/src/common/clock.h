/* A clock that all processes share, and that is cheap enough to read on every post. */
#pragma once
#include "fabric.h"

#include <time.h>

#define NEVER UINT64_MAX
#define SECOND_NS 1000000000ul

static inline uint64_t monotonic_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

static inline uint64_t ticks(void) {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return monotonic_ns();
#endif
}

static inline uint64_t now(void) {
    return (unsigned __int128) ticks() * fabric->tick_scale >> 32;
}

static inline void spin_until(uint64_t time) {
    while (now() < time) {
    }
}

static inline uint64_t earlier(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}
