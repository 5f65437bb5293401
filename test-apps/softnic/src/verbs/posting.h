/* Takes a program's work requests into a queue pair's queues. */
#pragma once
#include <infiniband/verbs.h>

#pragma GCC visibility push(hidden)

int post_send(struct ibv_qp *qp, struct ibv_send_wr *first, struct ibv_send_wr **bad);
int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *first, struct ibv_recv_wr **bad);

#pragma GCC visibility pop
