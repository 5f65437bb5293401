/*
 * Carries requests out. The sending process plays both cards: it takes the peer's receive, checks the keys, copies, and
 * writes the peer's completion. So, as with a card, the receiving process does nothing but poll.
 */
#pragma once
#include "queue_pairs.h"

#pragma GCC visibility push(hidden)

/* Does what can be done now, and leaves the rest to the worker. Returns when to try again, or NEVER. Needs the send
 * lock. */
uint64_t run_requests(struct qp *qp);

#pragma GCC visibility pop
