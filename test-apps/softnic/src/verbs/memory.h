/* Protection domains and memory regions. */
#pragma once
#include "process.h"

#include <infiniband/verbs.h>

struct pd {
    struct ibv_pd ibv;
    _Atomic int users;
    /* Of a parent domain: the protection domain that it stands for, and its thread domain if it has one. */
    struct pd *base;
    struct td *td;
};

struct td {
    struct ibv_td ibv;
    _Atomic int users;
    /* How many threads are posting to its queue pairs. */
    _Atomic int posters;
};

#pragma GCC visibility push(hidden)

struct ibv_td *alloc_td(struct ibv_context *context, struct ibv_td_init_attr *init);
int dealloc_td(struct ibv_td *td);
struct ibv_pd *alloc_parent_domain(struct ibv_context *context, struct ibv_parent_domain_init_attr *init);

#pragma GCC visibility pop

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
