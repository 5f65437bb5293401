/* Completion channels. An armed queue raises one event, when its next completion is due and no earlier. */
#pragma once
#include <infiniband/verbs.h>

struct channel {
    struct ibv_comp_channel ibv;
    uint32_t pipe;
};

#pragma GCC visibility push(hidden)

int arm_cq(struct ibv_cq *cq, int solicited_only);

/* due is 0 for a completion that has no modelled flight. channel_fd is as send_event's kept_fd. */
void interrupt_if_armed(uint32_t cq_page, uint64_t due, int *channel_fd);

/* Raises the events that this process has put off and that are due. Returns when the next is due, or NEVER. */
uint64_t raise_due_interrupts(void);

#pragma GCC visibility pop
