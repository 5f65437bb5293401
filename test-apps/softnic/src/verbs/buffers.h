/* Checks and copies a request's local buffers. All of it needs the send lock. */
#pragma once
#include "queue_pairs.h"

/* 2^64 divided by the golden ratio. Multiplying by it mixes bits well. */
#define GOLDEN_RATIO 0x9E3779B97F4A7C15ul

#pragma GCC visibility push(hidden)

bool local_keys_open(struct qp *qp, const struct request *request);

/* Takes a checksum, by which the DMA notices a change. */
void remember_buffers(struct qp *qp, struct request *request);

void do_dma(struct qp *qp, const struct request *request, char *remote);

#pragma GCC visibility pop
