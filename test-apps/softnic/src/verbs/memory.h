/* Protection domains and memory regions. */
#pragma once
#include "process.h"

#include <infiniband/verbs.h>

struct pd {
    struct ibv_pd ibv;
    _Atomic int users;
};

/* Whether a key of this domain opens these bytes for this access. */
static inline bool key_opens(uint32_t key, uint32_t pd, uint64_t address, uint64_t length, uint32_t access) {
    struct region *r = region(key % MAX_KEYS);
    return key < MAX_KEYS && LOAD(r->pd) == pd && (r->access & access) == access && address >= r->address
           && length <= r->length && address - r->address <= r->length - length;
}

/* Returns where this process sees a peer's bytes, or NULL if the key does not open them. */
static inline char *reach(uint32_t key, uint32_t pd, uint64_t address, uint64_t length, uint32_t access) {
    if (!key_opens(key, pd, address, length, access)) {
        return NULL;
    }
    return (char *) fabric + region(key)->fabric_offset + (address - region(key)->address);
}
