/* Two ids talk over a Unix socket. A thread in each process turns what arrives into events. All needs cm_mutex. */
#pragma once
#include "ids.h"

#pragma GCC visibility push(hidden)

/* Starts the thread on the first call. */
void start_serving(void);

/* Each returns 0 or an errno. */
int listen_on(struct id *id);
int send_request(struct id *id, const struct ucma_abi_conn_param *param);
int send_acceptance(struct id *id, uint64_t uid, const struct ucma_abi_conn_param *param);
int send_rejection(struct id *id, const struct ucma_abi_conn_param *param);
int send_disconnect(struct id *id);

void hang_up(struct id *id);

#pragma GCC visibility pop
