/* Two connected queue pairs in one process, for the cases of the self-test. "a" sends, and "b" receives. */
#pragma once
#include <err.h>
#include <infiniband/verbs.h>
#include <stdbool.h>

#define CHECK(condition) ((condition) ? (void) 0 : errx(1, "%s:%d: %s", __FILE__, __LINE__, #condition))

enum {
    DEPTH = 4,
    REGION_BYTES = 1000,
    WRITABLE = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE,
    NOTHING = -1,
    PATIENCE_MS = 30000,
};

struct end {
    struct ibv_context *context;
    struct ibv_pd *pd;
    struct ibv_comp_channel *channel;
    struct ibv_cq *cq;
    struct ibv_qp *qp;
    struct ibv_mr *mr;

    /* One page, full of the end's letter. The region is its start. */
    char *bytes;
};

struct options {
    int device, rnr_retries;

    /* 0 is room for all. */
    int completions;

    bool in_thread_domain;
};

struct test_case {
    const char *name;

    /* The count that the case raises, or "none". */
    const char *mistake;

    void (*run)(void);
};

#define CASE(function, mistake) \
    { #function, #mistake, function }

extern struct end a, b;

/* Each list ends with an empty case. */
extern const struct test_case mistakes[], behaviours[];

/* Replaces a and b. */
void connect_ends(struct options options);

void set(const char *settings);
double seconds(void);
bool is_readable(int fd, int millis);

int post(enum ibv_wr_opcode opcode, int length, int offset, uint32_t key);
int post_receive(int length);

/* These return a completion's status, or NOTHING. */
int next_status(struct end *end, int millis);
int write_status(int length, int offset, uint32_t key);
int send_status(int length);

int next_async_event(struct end *end);
