/* Events travel through named pipes in the fabric's folder, which any process can open and a program can poll. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* For a pipe that takes no news of any device. */
#define NO_DEVICE (-1)

struct pipe_event {
    /* The page of the queue that the event is about, or 0 for the whole device. */
    uint32_t queue;
    uint32_t type;
};

#pragma GCC visibility push(hidden)

/* Returns the descriptor, or -1. The pipe also gets what is broadcast for the device. */
int create_pipe(int device, uint32_t *name);

void remove_pipe(uint32_t name, int fd);

/* kept_fd may be NULL. Otherwise it holds the pipe's descriptor from one call to the next, and starts as -1. */
void send_event(uint32_t name, int *kept_fd, struct pipe_event event);

void broadcast_event(int device, uint32_t type);

/* Blocks unless the descriptor is non-blocking. */
bool read_event(int fd, struct pipe_event *event);

#pragma GCC visibility pop
