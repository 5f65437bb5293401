/*
 * Moves pages of the program's into the fabric, at the same address, so that a peer can reach them. No other thread
 * may write to the pages while they move in or out.
 */
#pragma once
#include <stdint.h>

struct shared_pages {
    char *start, *end;
    uint64_t fabric_offset;
    int users;
    struct shared_pages *next;
};

#pragma GCC visibility push(hidden)

/* Returns NULL and sets errno if it fails. */
struct shared_pages *share_pages(char *start, char *end);

void unshare_pages(struct shared_pages *pages);

#pragma GCC visibility pop
