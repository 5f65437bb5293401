/* One thread in each process does what has to happen after a call has returned: late DMA, retries and late events. */
#pragma once
#include "queue_pairs.h"

#pragma GCC visibility push(hidden)

void wake_worker(void);

/* None of these may be called with a spin lock held. */
void add_to_worker(struct qp *qp);
void remove_from_worker(struct qp *qp);

/* Waits until no request of this domain is between its key's check and its copy. */
void await_running_requests(struct ibv_pd *pd);

#pragma GCC visibility pop
