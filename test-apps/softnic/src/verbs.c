/* A software RDMA device for reliable-connected queue pairs between the processes of one host. The sending process
 * plays both cards: it takes the peer's receive, checks the keys, copies, and writes the peer's completion. So, as with a
 * card, the receiving process does nothing but poll. What is not defined here comes from the real libibverbs. */
#include "fabric.h"
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_get_device_list

#define MAX_WR 32768
#define MAX_CQE (1 << 22)
#define MAX_SGE 2
#define MAX_INLINE 512
#define BLOCKED (-1)
#define NOTHING UINT64_MAX
#define LOAD(x) atomic_load_explicit(&(x), memory_order_acquire)
#define STORE(x, v) atomic_store_explicit(&(x), v, memory_order_release)

/* ---- In the fabric. A ring's entry is valid once its stamp is its index plus one. ---- */

struct region { _Atomic uint32_t pd; uint32_t access; uint64_t addr, length, offset; } __attribute__((aligned(64)));

struct cqe {
    _Atomic uint32_t stamp;
    uint32_t qpn, length, imm, freed;
    uint8_t status, opcode, flags;
    uint64_t id, due, data;
} __attribute__((aligned(64)));

struct shared_cq {
    struct cq *owner;
    uint32_t size, mask, channel, async;
    uint32_t twin; /* holds the send completions that have a modelled time, so that they delay no receive */
    _Atomic bool armed, overrun;
    LINE _Atomic uint32_t tail, known_head;
    LINE _Atomic uint32_t head;
    LINE struct cqe ring[];
};

struct rqe { _Atomic uint32_t stamp; uint32_t key, length; uint64_t addr, id; };

struct shared_qp {
    struct qp *owner;
    _Atomic uint32_t state;
    uint32_t pd, peer, access, mask, recv_cq, async;
    LINE _Atomic int lock; /* held to take receives, and to change the state */
    uint32_t taken;
    LINE _Atomic uint32_t sends_freed, receives_freed; /* as on a card, only polling frees a queue's entries */
    LINE struct rqe ring[];
};

/* ---- In one process. ---- */

struct context { struct ibv_context ibv; uint32_t async; };
struct channel { struct ibv_comp_channel ibv; uint32_t name; };
struct pd { struct ibv_pd ibv; _Atomic int users; };
struct cq { struct ibv_cq ibv; struct shared_cq *shared, *twin; _Atomic int lock, users; uint32_t events; };

/* Whole pages of the program's that have been moved into the fabric. */
struct window { char *start, *end; uint64_t offset; int users; struct window *next; };
struct mr { struct ibv_mr ibv; struct window *window; };

struct wqe {
    uint64_t id, remote, posted_at, not_before, sum;
    uint32_t opcode, flags, rkey, imm, length, sges;
    struct ibv_sge sge[MAX_SGE];
    char data[];
};

struct qp {
    struct ibv_qp ibv;
    struct shared_qp *shared;
    struct ibv_qp_init_attr init;
    struct qp *next;
    _Atomic int send_lock, receive_lock;
    uint32_t receives, sends, done, mask, stride, timeout, retries, rnr_retries;
    uint64_t wire_free_at, blocked_at;
    int peer_channel;
    _Atomic bool waiting;
    char *ring;
};

struct fabric *fabric;
static int fabric_fd, self;
static pthread_mutex_t objects = PTHREAD_MUTEX_INITIALIZER; /* guards the two lists; taken before any spin lock */
static struct qp *qps;
static struct window *windows;
static sem_t device_work;
static __thread __attribute__((tls_model("initial-exec"))) struct counts *own_counts;

static inline struct counts *counts(void) {
    if (__builtin_expect(!own_counts, 0)) {
        own_counts = &fabric->counts[fabric->threads++ % MAX_THREADS];
        own_counts->pid = self;
    }
    return own_counts;
}

/* Counts a mistake of the program's, and names it the first few times in each thread. */
#define MISTAKE(count, text, ...) \
    (counts()->count++ < 3 ? (void) fprintf(stderr, "softnic[%d]: " text "\n", self, ##__VA_ARGS__) : (void) 0)

static inline uint64_t now(void) { return (unsigned __int128) ticks() * fabric->tick_scale >> 32; }
static inline void *page(uint32_t number) { return (char *) fabric + number * PAGE; }
static inline struct region *region(uint32_t key) { return (struct region *) ((char *) fabric + KEYS_AT) + key % MAX_KEYS; }
static uint64_t in_pages(uint64_t bytes) { return (bytes + PAGE - 1) & -PAGE; }
static uint32_t power_of_two(uint32_t n) { return n < 2 ? 1 : 1u << (32 - __builtin_clz(n - 1)); }
static void *refuse(int error) { return errno = error, NULL; }

static uint32_t take_pages(uint64_t bytes) {
    uint64_t pages = in_pages(bytes) / PAGE, first = QUEUES_AT / PAGE + atomic_fetch_add(&fabric->queue_pages, pages);
    if ((first + pages) * PAGE > KEYS_AT) fputs("softnic: the fabric is used up\n", stderr), abort();
    return first;
}

static void erase(uint64_t offset, uint64_t bytes) {
    fallocate(fabric_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, in_pages(bytes));
}

static inline void lock(_Atomic int *word) {
    for (int holder = 0, turns = 1; !atomic_compare_exchange_weak(word, &holder, self); turns++) {
        if (turns > 200) sched_yield();
        /* The lock of a process that has died is taken over. */
        if (turns % 4096 || !holder || kill(holder, 0) == 0) holder = 0;
    }
}

static inline void unlock(_Atomic int *word) { STORE(*word, 0); }

void start_thread(void *(*run)(void *), const char *name) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, run, NULL)) abort();
    pthread_setname_np(thread, name);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* ---- Events travel through named pipes. Each is a queue's page and a type. ---- */

static const char *pipe_path(uint32_t name, char path[256]) {
    return snprintf(path, 256, "%s/pipe-%u", fabric_folder(), name), path;
}

static int open_pipe(uint32_t name, int flags) { return open(pipe_path(name, (char[256]) {}), O_RDWR | O_CLOEXEC | flags); }
static void remove_pipe(uint32_t name, int fd) { unlink(pipe_path(name, (char[256]) {})), close(fd); }

static int create_pipe(uint32_t *name) {
    *name = ++fabric->serials;
    return mkfifo(pipe_path(*name, (char[256]) {}), 0600) ? -1 : open_pipe(*name, 0);
}

static void send_event(uint32_t name, int *kept_fd, uint32_t queue, uint32_t type) {
    int fd = kept_fd && *kept_fd >= 0 ? *kept_fd : open_pipe(name, O_NONBLOCK);
    if (fd < 0) return;
    (void) !write(fd, (uint32_t[]) {queue, type}, 8);
    if (kept_fd) *kept_fd = fd; else close(fd);
}

/* Returns the queue's owner, and skips the events of destroyed queues. */
static void *take_event(int fd, uint32_t *type) {
    for (uint32_t event[2]; read(fd, event, 8) == 8;) {
        void *owner = *(void **) page(event[0]);
        if (owner) return *type = event[1], owner;
    }
    return NULL;
}

/* ---- The device at work. ---- */

static inline void interrupt_if_armed(uint32_t cq_page, int *channel_fd) {
    struct shared_cq *cq = page(cq_page);
    if (LOAD(cq->armed) && atomic_exchange(&cq->armed, false) && cq->channel) {
        counts()->interrupts++;
        send_event(cq->channel, channel_fd, cq_page, 0);
    }
}

static inline void complete(uint32_t cq_page, const struct cqe *what, int *channel_fd) {
    struct shared_cq *cq = page(cq_page);
    if (what->due && !(what->opcode & IBV_WC_RECV)) cq = page(cq->twin);
    uint32_t at = cq->tail++;
    if (at - LOAD(cq->known_head) >= cq->size) {
        uint32_t head = LOAD(cq->head);
        STORE(cq->known_head, head);
        if (at - head >= cq->size) {
            if (atomic_exchange(&cq->overrun, true)) return;
            MISTAKE(cq_overruns, "a completion queue of %u entries overran", cq->size);
            return send_event(cq->async, NULL, cq_page, IBV_EVENT_CQ_ERR);
        }
    }
    struct cqe *entry = &cq->ring[at & cq->mask];
    memcpy(&entry->qpn, &what->qpn, offsetof(struct cqe, data) + sizeof what->data - offsetof(struct cqe, qpn));
    atomic_exchange(&entry->stamp, at + 1); /* a full fence, before the look at "armed" */
    __builtin_prefetch(&cq->ring[(at + 2) & cq->mask], 1);
    interrupt_if_armed(cq_page, channel_fd);
}

static inline struct rqe *next_receive(struct shared_qp *qp) {
    struct rqe *entry = &qp->ring[qp->taken & qp->mask];
    return LOAD(entry->stamp) == qp->taken + 1 ? entry : NULL;
}

static void end_receive(uint32_t qpn, struct rqe *entry, int status) {
    struct shared_qp *qp = page(qpn);
    complete(qp->recv_cq, &(struct cqe) {.qpn = qpn, .id = entry->id, .status = status, .opcode = IBV_WC_RECV,
                                         .freed = ++qp->taken}, NULL);
}

/* Needs that queue pair's lock. */
static void fail_qp(uint32_t qpn) {
    struct shared_qp *qp = page(qpn);
    qp->state = IBV_QPS_ERR;
    for (struct rqe *entry; (entry = next_receive(qp));) end_receive(qpn, entry, IBV_WC_WR_FLUSH_ERR);
}

static inline struct region *allowed(uint32_t key, uint32_t pd, uint64_t addr, uint64_t length, uint32_t access) {
    struct region *r = region(key);
    bool fits = key < MAX_KEYS && LOAD(r->pd) == pd && (r->access & access) == access && addr >= r->addr
        && length <= r->length && addr - r->addr <= r->length - length;
    return fits ? r : NULL;
}

static inline char *reach(uint32_t key, uint32_t pd, uint64_t addr, uint64_t length, uint32_t access) {
    struct region *r = allowed(key, pd, addr, length, access);
    return r ? (char *) fabric + r->offset + (addr - r->addr) : NULL;
}

static bool owns_buffers(struct qp *qp, struct wqe *w) {
    for (uint32_t i = 0; i < w->sges; i++) {
        struct ibv_sge *s = &w->sge[i];
        uint32_t access = w->opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_LOCAL_WRITE : 0;
        if (s->length && !allowed(s->lkey, qp->shared->pd, s->addr, s->length, access)) return false;
    }
    return true;
}

static uint64_t checksum(struct wqe *w) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < w->sges; i++) {
        for (uint64_t at = 0, left; (left = w->sge[i].length - at) && at < w->sge[i].length; at += 8) {
            uint64_t word = 0;
            if (left >= 8) memcpy(&word, (char *) w->sge[i].addr + at, 8); else memcpy(&word, (char *) w->sge[i].addr + at, left);
            sum = (sum + word) * 0x9E3779B97F4A7C15ul;
        }
    }
    return sum | 1;
}

static inline void transfer(struct wqe *w, char *remote) {
    if (!w->sges) return (void) memcpy(remote, w->data, w->length);
    if (w->sum && w->sum != checksum(w)) MISTAKE(buffer_changed, "a buffer of %u bytes changed between its post and its DMA", w->length);
    if (fabric->set.no_dma && w->opcode == IBV_WR_RDMA_WRITE && w->length >= PAGE) return;
    for (struct ibv_sge *s = w->sge; s < w->sge + w->sges; remote += s++->length) {
        if (w->opcode == IBV_WR_RDMA_READ) memcpy((char *) s->addr, remote, s->length);
        else memcpy(remote, (char *) s->addr, s->length);
    }
}

/* A request that can't be done yet is tried again, for as long as a card would try. 0 means for ever. */
static int retry(struct qp *qp, uint64_t patience_ns, int status) {
    if (!qp->blocked_at) qp->blocked_at = now();
    if (!patience_ns || now() - qp->blocked_at < patience_ns) return BLOCKED;
    return counts()->retry_exceeded++, status;
}

/* Does one request at the peer, whose lock is held. Returns BLOCKED or the completion's status. */
static inline int execute(struct qp *qp, struct wqe *w, uint32_t peer_qpn, uint64_t *due) {
    struct shared_qp *peer = page(peer_qpn);
    uint32_t state = LOAD(peer->state);
    if (fabric->set.cut || (state != IBV_QPS_RTR && state != IBV_QPS_RTS) || peer->peer != qp->ibv.qp_num)
        return retry(qp, qp->timeout ? (4096ul << qp->timeout) * (qp->retries + 1) : 0, IBV_WC_RETRY_EXC_ERR);

    bool is_send = w->opcode == IBV_WR_SEND || w->opcode == IBV_WR_SEND_WITH_IMM;
    bool has_imm = w->opcode == IBV_WR_SEND_WITH_IMM || w->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    struct rqe *receive = NULL;
    if ((is_send || has_imm) && !(receive = next_receive(peer))) {
        if (!qp->blocked_at) MISTAKE(rnr, "receiver not ready");
        return retry(qp, qp->rnr_retries == 7 ? 0 : 1 + qp->rnr_retries * 640000ul, IBV_WC_RNR_RETRY_EXC_ERR);
    }
    char *remote = NULL;
    if (w->length && is_send) {
        bool fits = w->length <= receive->length;
        if (!fits || !(remote = reach(receive->key, peer->pd, receive->addr, w->length, IBV_ACCESS_LOCAL_WRITE))) {
            MISTAKE(access_errors, "a SEND of %u bytes met a receive %s", w->length, fits ? "with a bad key" : "that is too short");
            end_receive(peer_qpn, receive, fits ? IBV_WC_LOC_PROT_ERR : IBV_WC_LOC_LEN_ERR);
            fail_qp(peer_qpn);
            return fits ? IBV_WC_REM_OP_ERR : IBV_WC_REM_INV_REQ_ERR;
        }
    } else if (w->length) {
        uint32_t access = w->opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
        if (!(peer->access & access) || !(remote = reach(w->rkey, peer->pd, w->remote, w->length, access))) {
            MISTAKE(access_errors, "key %u does not open %u bytes at %#lx", w->rkey, w->length, w->remote);
            fail_qp(peer_qpn);
            send_event(peer->async, NULL, peer_qpn, IBV_EVENT_QP_ACCESS_ERR);
            return IBV_WC_REM_ACCESS_ERR;
        }
    }
    if (remote) transfer(w, remote);
    if (w->posted_at) {
        uint64_t gbps = fabric->set.gbps, start = qp->wire_free_at > w->posted_at ? qp->wire_free_at : w->posted_at;
        /* RoCE v2 adds 82 bytes to each packet of 4 KiB. */
        qp->wire_free_at = start + (gbps ? (w->length + 82 * (w->length / 4096 + 1)) * 8ul / gbps : 0);
        *due = qp->wire_free_at + fabric->set.latency_ns;
    }
    if (receive) {
        complete(peer->recv_cq, &(struct cqe) {
            .qpn = peer_qpn, .id = receive->id, .length = w->length, .imm = w->imm, .freed = ++peer->taken, .due = *due,
            .opcode = is_send ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM, .flags = has_imm ? IBV_WC_WITH_IMM : 0,
            .data = is_send && remote ? receive->addr : 0}, &qp->peer_channel);
        /* Cache misses are the stand-in's cost, not a card's: the next ones are started now. */
        __builtin_prefetch(&peer->ring[(peer->taken + 4) & peer->mask]);
        if (is_send && (receive = next_receive(peer)) && (remote = reach(receive->key, peer->pd, receive->addr, 1, 0)))
            __builtin_prefetch(remote, 1), __builtin_prefetch(remote + 64, 1);
    }
    return IBV_WC_SUCCESS;
}

static inline struct wqe *wqe(struct qp *qp, uint32_t index) { return (struct wqe *) (qp->ring + (index & qp->mask) * (size_t) qp->stride); }

/* Does what can be done now, and leaves the rest to the device's thread. Needs the send lock. */
static inline void run(struct qp *qp) {
    struct shared_qp *own = qp->shared;
    while (qp->done != qp->sends) {
        struct wqe *w = wqe(qp, qp->done);
        uint64_t due = 0;
        int status = IBV_WC_WR_FLUSH_ERR;
        if (LOAD(own->state) != IBV_QPS_ERR) {
            if (w->not_before && now() < w->not_before) break;
            if (owns_buffers(qp, w)) {
                struct shared_qp *peer = page(own->peer);
                lock(&peer->lock);
                status = execute(qp, w, own->peer, &due);
                unlock(&peer->lock);
                if (status == BLOCKED) break;
            } else {
                MISTAKE(access_errors, "local key %u does not open a request's buffer", w->sge[0].lkey);
                status = IBV_WC_LOC_PROT_ERR;
            }
        }
        qp->blocked_at = 0;
        qp->done++;
        if (status || w->flags & IBV_SEND_SIGNALED) {
            int opcode = w->opcode == IBV_WR_RDMA_READ ? IBV_WC_RDMA_READ : w->opcode >= IBV_WR_SEND ? IBV_WC_SEND : IBV_WC_RDMA_WRITE;
            struct ibv_cq *cq = qp->ibv.send_cq;
            complete(cq->handle, &(struct cqe) {.qpn = qp->ibv.qp_num, .id = w->id, .status = status, .opcode = opcode,
                     .length = w->length, .freed = qp->done, .due = due ? due + fabric->set.latency_ns : 0},
                     cq->channel ? &cq->channel->fd : NULL);
        }
        if (status && status != IBV_WC_WR_FLUSH_ERR) lock(&own->lock), fail_qp(qp->ibv.qp_num), unlock(&own->lock);
    }
    bool waiting = qp->done != qp->sends;
    if (waiting == LOAD(qp->waiting)) return;
    qp->waiting = waiting;
    if (waiting) sem_post(&device_work);
}

static void *device_thread(void *unused) {
    prctl(PR_SET_TIMERSLACK, 1000);
    for (bool busy = false;; usleep(fabric->set.cut ? 1000 : 10)) {
        if (!busy) sem_wait(&device_work);
        while (sem_trywait(&device_work) == 0) {}
        busy = false;
        pthread_mutex_lock(&objects);
        for (struct qp *qp = qps; qp; qp = qp->next) {
            if (!qp->waiting) continue;
            lock(&qp->send_lock), run(qp), unlock(&qp->send_lock);
            busy |= qp->waiting;
        }
        pthread_mutex_unlock(&objects);
    }
    return unused;
}

/* ---- The data path's verbs. ---- */

static inline int enqueue(struct qp *qp, struct ibv_send_wr *wr, uint64_t at, struct counts *count) {
    uint32_t state = LOAD(qp->shared->state);
    if ((state != IBV_QPS_RTS && state != IBV_QPS_ERR) || wr->opcode > IBV_WR_RDMA_READ
        || (uint32_t) wr->num_sge > qp->init.cap.max_send_sge) return EINVAL;
    if (qp->sends - LOAD(qp->shared->sends_freed) >= qp->init.cap.max_send_wr)
        return MISTAKE(queue_full, "a send queue of %u entries is full", qp->init.cap.max_send_wr), ENOMEM;
    struct wqe *w = wqe(qp, qp->sends);
    *w = (struct wqe) {.id = wr->wr_id, .opcode = wr->opcode, .imm = wr->imm_data, .remote = wr->wr.rdma.remote_addr,
        .rkey = wr->wr.rdma.rkey, .flags = wr->send_flags | (qp->init.sq_sig_all ? IBV_SEND_SIGNALED : 0), .posted_at = at};
    bool is_inline = wr->send_flags & IBV_SEND_INLINE && wr->opcode != IBV_WR_RDMA_READ;
    for (struct ibv_sge *s = wr->sg_list; s < wr->sg_list + wr->num_sge; w->length += s++->length) {
        if (!is_inline) w->sge[w->sges++] = *s;
        else if (s->length > qp->init.cap.max_inline_data - w->length) return ENOMEM;
        else memcpy(w->data + w->length, (char *) s->addr, s->length);
    }
    uint64_t late_us = fabric->set.late_us;
    if (late_us) w->not_before = now() + (ticks() * 0x9E3779B97F4A7C15ul >> 20) % (late_us * 1000);
    if (fabric->set.check && w->sges && w->opcode != IBV_WR_RDMA_READ && owns_buffers(qp, w)) w->sum = checksum(w);
    *(wr->opcode == IBV_WR_RDMA_READ ? &count->reads : wr->opcode >= IBV_WR_SEND ? &count->sends : &count->writes) += 1;
    count->inlined += is_inline;
    *(wr->opcode == IBV_WR_RDMA_READ ? &count->read_bytes : wr->opcode >= IBV_WR_SEND ? &count->send_bytes : &count->write_bytes) += w->length;
    qp->sends++;
    return 0;
}

static int softnic_post_send(struct ibv_qp *ibv, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
    struct qp *qp = (struct qp *) ibv;
    struct counts *count = counts();
    uint64_t doorbell = fabric->set.doorbell_ns;
    uint64_t at = doorbell | fabric->set.latency_ns | fabric->set.gbps | fabric->set.timing ? now() : 0;
    int error = 0;
    lock(&qp->send_lock);
    while (wr && !(error = enqueue(qp, wr, at, count))) wr = wr->next;
    run(qp);
    unlock(&qp->send_lock);
    count->doorbells++;
    if (count->received_at && at) {
        uint64_t step = (at - count->received_at) / TURN_STEP_NS;
        count->turnaround[step < TURN_STEPS ? step : TURN_STEPS - 1]++;
    }
    count->received_at = 0;
    while (doorbell && now() - at < doorbell) {}
    if (error) *bad = wr;
    return error;
}

static int softnic_post_recv(struct ibv_qp *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
    struct qp *qp = (struct qp *) ibv;
    struct shared_qp *shared = qp->shared;
    int error = 0;
    lock(&qp->receive_lock);
    for (; wr; wr = wr->next) {
        if (LOAD(shared->state) == IBV_QPS_RESET || (uint32_t) wr->num_sge > 1) error = EINVAL;
        else if (qp->receives - LOAD(shared->receives_freed) >= qp->init.cap.max_recv_wr)
            error = ENOMEM, MISTAKE(queue_full, "a receive queue of %u entries is full", qp->init.cap.max_recv_wr);
        if (error) break;
        struct ibv_sge sge = wr->num_sge ? *wr->sg_list : (struct ibv_sge) {};
        if (fabric->set.check && allowed(sge.lkey, shared->pd, sge.addr, sge.length, IBV_ACCESS_LOCAL_WRITE))
            memset((char *) sge.addr, 0xDD, sge.length);
        struct rqe *entry = &shared->ring[qp->receives & shared->mask];
        entry->key = sge.lkey, entry->addr = sge.addr, entry->length = sge.length, entry->id = wr->wr_id;
        STORE(entry->stamp, ++qp->receives);
        __builtin_prefetch(&shared->ring[(qp->receives + 2) & shared->mask], 1);
        counts()->post_recvs++;
    }
    unlock(&qp->receive_lock);
    if (LOAD(shared->state) == IBV_QPS_ERR) lock(&shared->lock), fail_qp(ibv->qp_num), unlock(&shared->lock);
    if (error) *bad = wr;
    return error;
}

static inline struct cqe *published(struct shared_cq *cq, uint32_t at) {
    struct cqe *entry = &cq->ring[at & cq->mask];
    return LOAD(entry->stamp) == at + 1 ? entry : NULL;
}

static inline __attribute__((always_inline)) int drain(struct shared_cq *shared, int room, struct ibv_wc *out, struct counts *count) {
    uint64_t at = 0;
    int found = 0;
    uint32_t head = LOAD(shared->head);
    for (struct cqe *entry; found < room && (entry = published(shared, head));) {
        /* A card leaves small messages in the cache, or in the completion itself. */
        if (entry->data) __builtin_prefetch((char *) entry->data), __builtin_prefetch((char *) entry->data + 64);
        if (entry->due > at && entry->due > (at = now())) break;
        struct shared_qp *qp = page(entry->qpn);
        if (qp->owner) {
            bool is_receive = entry->opcode & IBV_WC_RECV;
            if (is_receive) STORE(qp->receives_freed, entry->freed); else STORE(qp->sends_freed, entry->freed);
            if (is_receive && fabric->set.timing) count->received_at = at ? at : now();
            /* After an error, a card defines only the id, the status and the queue pair. */
            out[found++] = (struct ibv_wc) {.wr_id = entry->id, .status = entry->status, .qp_num = entry->qpn,
                .opcode = entry->status ? 0xFF : entry->opcode, .byte_len = entry->status ? ~0u : entry->length,
                .imm_data = entry->imm, .wc_flags = entry->flags};
        }
        STORE(shared->head, ++head);
    }
    return found;
}

static int softnic_poll_cq(struct ibv_cq *ibv, int room, struct ibv_wc *out) {
    struct cq *cq = (struct cq *) ibv;
    struct counts *count = counts();
    lock(&cq->lock);
    int found = drain(cq->twin, room, out, count);
    found += drain(cq->shared, room - found, out + found, count);
    unlock(&cq->lock);
    count->polls++;
    count->empty_polls += !found;
    count->completions += found;
    return !found && (LOAD(cq->shared->overrun) || LOAD(cq->twin->overrun)) ? -EIO : found;
}

static uint64_t due_at(struct shared_cq *cq, uint32_t at) {
    struct cqe *entry = published(cq, at);
    return entry ? entry->due : NOTHING;
}

static bool has_arrivals_ahead(struct shared_cq *cq) {
    for (uint32_t at = cq->head, tail = cq->tail; at != tail && !cq->overrun; at++) {
        uint64_t due = due_at(cq, at);
        if (due && due != NOTHING && due > now()) return true;
    }
    return false;
}

/* A completion that is still "on the wire" raises its event early, and taking the event waits until it has arrived. */
static int softnic_req_notify_cq(struct ibv_cq *ibv, int solicited_only) {
    struct cq *cq = (struct cq *) ibv;
    counts()->arms++;
    cq->shared->armed = true;
    if (has_arrivals_ahead(cq->shared) || has_arrivals_ahead(cq->twin)) interrupt_if_armed(ibv->handle, ibv->channel ? &ibv->channel->fd : NULL);
    return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **out, void **context) {
    struct cq *cq = take_event(channel->fd, &(uint32_t) {0});
    if (!cq) return -1;
    cq->events++;
    uint64_t receive = due_at(cq->shared, cq->shared->head), send = due_at(cq->twin, cq->twin->head);
    for (uint64_t first = receive < send ? receive : send; first != NOTHING && now() < first;) relax();
    *out = &cq->ibv, *context = cq->ibv.cq_context;
    return 0;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) {
    return (event->element.cq = take_event(context->async_fd, &event->event_type)) ? 0 : -1;
}

void ibv_ack_async_event(struct ibv_async_event *event) {}

/* ---- The device. ---- */

static struct ibv_device device = {.node_type = IBV_NODE_CA, .transport_type = IBV_TRANSPORT_IB, .name = "soft0", .dev_name = "uverbs0"};

static void start_device(void) {
    fabric = map_fabric(&fabric_fd);
    self = getpid();
    sem_init(&device_work, 0, 0);
    start_thread(device_thread, "softnic");
}

struct ibv_device **ibv_get_device_list(int *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static struct ibv_device *list[2] = {&device};
    pthread_once(&once, start_device);
    if (count) *count = 1;
    return list;
}

void ibv_free_device_list(struct ibv_device **list) {}
__be64 ibv_get_device_guid(struct ibv_device *unused) { return GUID; }
int ibv_get_device_index(struct ibv_device *unused) { return 0; }
int ibv_query_ece(struct ibv_qp *qp, struct ibv_ece *ece) { return EOPNOTSUPP; }
int ibv_set_ece(struct ibv_qp *qp, struct ibv_ece *ece) { return EOPNOTSUPP; }
struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr) { return refuse(EOPNOTSUPP); }
int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey) { return *pkey = 0xFFFF, 0; }
int ibv_query_gid_type(struct ibv_context *context, uint8_t port, unsigned index, int *type) { return *type = 1, 0; }

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid) {
    return *gid = (union ibv_gid) {.raw = {[10] = 0xFF, 0xFF, 198, 18, 0, 1}}, 0;
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index, struct ibv_gid_entry *entry, uint32_t flags, size_t size) {
    *entry = (struct ibv_gid_entry) {.gid_index = index, .port_num = port, .gid_type = IBV_GID_TYPE_ROCE_V2};
    return ibv_query_gid(context, port, index, &entry->gid);
}

struct ibv_context *ibv_open_device(struct ibv_device *which) {
    struct context *context = calloc(1, sizeof *context);
    context->ibv = (struct ibv_context) {.device = which, .cmd_fd = -1, .num_comp_vectors = 2, .ops = {
        .post_send = softnic_post_send, .post_recv = softnic_post_recv, .poll_cq = softnic_poll_cq, .req_notify_cq = softnic_req_notify_cq}};
    if ((context->ibv.async_fd = create_pipe(&context->async)) < 0) return free(context), NULL;
    return &context->ibv;
}

int ibv_close_device(struct ibv_context *ibv) { return remove_pipe(((struct context *) ibv)->async, ibv->async_fd), free(ibv), 0; }

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
    *attr = (struct ibv_device_attr) {.fw_ver = "softnic", .node_guid = GUID, .sys_image_guid = GUID, .max_mr_size = 1ul << 36,
        .page_size_cap = PAGE, .max_qp = 1 << 16, .max_qp_wr = MAX_WR, .max_sge = MAX_SGE, .max_cq = 1 << 16, .max_cqe = MAX_CQE,
        .max_mr = MAX_KEYS, .max_pd = 1 << 20, .max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16, .max_pkeys = 1, .phys_port_cnt = 1};
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *out) {
    uint64_t gbps = fabric->set.gbps; /* four lanes of 25, 50 or 100 Gb/s */
    struct ibv_port_attr attr = {.state = IBV_PORT_ACTIVE, .max_mtu = IBV_MTU_4096, .active_mtu = IBV_MTU_4096, .gid_tbl_len = 1,
        .max_msg_sz = 1 << 30, .pkey_tbl_len = 1, .active_width = 2, .active_speed = gbps > 200 ? 128 : gbps > 100 ? 64 : 32,
        .phys_state = 5, .link_layer = IBV_LINK_LAYER_ETHERNET};
    memcpy(out, &attr, offsetof(struct ibv_port_attr, flags));
    return port == 1 ? 0 : EINVAL;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    struct pd *pd = calloc(1, sizeof *pd);
    pd->ibv = (struct ibv_pd) {.context = context, .handle = ++fabric->serials};
    return &pd->ibv;
}

int ibv_dealloc_pd(struct ibv_pd *pd) { return ((struct pd *) pd)->users ? EBUSY : (free(pd), 0); }

/* ---- Memory. What a peer may reach is moved into the fabric, at the same address, and moved back afterwards. Another
 * thread must not write to the same pages during those two calls. ---- */

static struct window *open_window(char *start, char *end) {
    for (struct window *w = windows; w; w = w->next) {
        if (w->start <= start && end <= w->end) return w->users++, w;
        if (w->start < end && start < w->end) return fputs("softnic: regions overlap in part\n", stderr), refuse(EOPNOTSUPP);
    }
    ssize_t bytes = end - start;
    uint64_t offset = PAGES_AT + atomic_fetch_add(&fabric->page_bytes, bytes);
    if (offset + bytes > FABRIC_BYTES) return refuse(ENOMEM);
    if (pwrite(fabric_fd, start, bytes, offset) != bytes) return refuse(EFAULT);
    if (mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, fabric_fd, offset) == MAP_FAILED) abort();
    madvise(start, bytes, MADV_DONTFORK);
    struct window *w = malloc(sizeof *w);
    *w = (struct window) {start, end, offset, 1, windows};
    return windows = w;
}

static void close_window(struct window *w) {
    if (--w->users) return;
    size_t bytes = w->end - w->start;
    void *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (copy == MAP_FAILED || mremap(memcpy(copy, w->start, bytes), bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, w->start) == MAP_FAILED) abort();
    erase(w->offset, bytes);
    struct window **link = &windows;
    while (*link != w) link = &(*link)->next;
    *link = w->next;
    free(w);
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access) {
    uint64_t key = ++fabric->keys;
    if (key >= MAX_KEYS) return refuse(ENOMEM);
    if (!length || (access & IBV_ACCESS_REMOTE_WRITE && !(access & IBV_ACCESS_LOCAL_WRITE))) return refuse(EINVAL);
    struct window *window = NULL;
    if (access & (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ)) {
        pthread_mutex_lock(&objects);
        window = open_window((char *) ((uintptr_t) addr & -PAGE), (char *) in_pages((uintptr_t) addr + length));
        pthread_mutex_unlock(&objects);
        if (!window) return NULL;
    }
    struct region *r = region(key);
    r->access = access, r->addr = (uintptr_t) addr, r->length = length;
    r->offset = window ? window->offset + ((char *) addr - window->start) : 0;
    r->pd = pd->handle;
    struct mr *mr = malloc(sizeof *mr);
    *mr = (struct mr) {{.context = pd->context, .pd = pd, .addr = addr, .length = length, .lkey = key, .rkey = key}, window};
    ((struct pd *) pd)->users++;
    counts()->registrations++;
    return &mr->ibv;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, unsigned access) {
    return iova == (uintptr_t) addr ? ibv_reg_mr(pd, addr, length, access) : refuse(EOPNOTSUPP);
}

int ibv_dereg_mr(struct ibv_mr *ibv) {
    struct mr *mr = (struct mr *) ibv;
    region(ibv->lkey)->pd = 0;
    pthread_mutex_lock(&objects);
    /* A copy that has passed its check ends before this call does. */
    for (struct qp *qp = qps; qp; qp = qp->next) if (qp->ibv.pd == ibv->pd) lock(&qp->send_lock), unlock(&qp->send_lock);
    if (mr->window) close_window(mr->window);
    pthread_mutex_unlock(&objects);
    ((struct pd *) ibv->pd)->users--;
    return free(mr), 0;
}

/* ---- Queues. ---- */

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    struct channel *channel = calloc(1, sizeof *channel);
    channel->ibv.context = context;
    if ((channel->ibv.fd = create_pipe(&channel->name)) < 0) return free(channel), NULL;
    return &channel->ibv;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *ibv) {
    return ibv->refcnt ? EBUSY : (remove_pipe(((struct channel *) ibv)->name, ibv->fd), free(ibv), 0);
}

static size_t cq_bytes(uint32_t entries) { return in_pages(sizeof(struct shared_cq) + power_of_two(entries) * sizeof(struct cqe)); }
static size_t qp_bytes(uint32_t receives) { return sizeof(struct shared_qp) + power_of_two(receives) * sizeof(struct rqe); }

/* A card may round depths up. This one gives exactly what is asked for, so that an overrun shows. */
struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *user, struct ibv_comp_channel *channel, int vector) {
    if (entries < 1 || entries > MAX_CQE || vector < 0 || vector >= context->num_comp_vectors) return refuse(EINVAL);
    struct cq *cq = calloc(1, sizeof *cq);
    cq->ibv = (struct ibv_cq) {.context = context, .channel = channel, .cq_context = user, .cqe = entries,
        .handle = take_pages(2 * cq_bytes(entries)), .mutex = PTHREAD_MUTEX_INITIALIZER, .cond = PTHREAD_COND_INITIALIZER};
    cq->shared = page(cq->ibv.handle);
    *cq->shared = (struct shared_cq) {.owner = cq, .size = entries, .mask = power_of_two(entries) - 1,
        .channel = channel ? ((struct channel *) channel)->name : 0, .async = ((struct context *) context)->async};
    cq->twin = page(cq->shared->twin = cq->ibv.handle + cq_bytes(entries) / PAGE);
    memcpy(cq->twin, cq->shared, sizeof *cq->twin);
    if (channel) __sync_fetch_and_add(&channel->refcnt, 1);
    return &cq->ibv;
}

int ibv_destroy_cq(struct ibv_cq *ibv) {
    struct cq *cq = (struct cq *) ibv;
    if (cq->users) return EBUSY;
    erase(ibv->handle * PAGE, 2 * cq_bytes(ibv->cqe));
    pthread_mutex_lock(&ibv->mutex);
    while (ibv->comp_events_completed != cq->events) pthread_cond_wait(&ibv->cond, &ibv->mutex);
    pthread_mutex_unlock(&ibv->mutex);
    if (ibv->channel) __sync_fetch_and_sub(&ibv->channel->refcnt, 1);
    return free(cq), 0;
}

static void count_uses(struct ibv_qp *qp, int change) {
    ((struct pd *) qp->pd)->users += change;
    ((struct cq *) qp->send_cq)->users += change;
    ((struct cq *) qp->recv_cq)->users += change;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init) {
    struct ibv_qp_cap *cap = &init->cap;
    if (init->qp_type != IBV_QPT_RC || init->srq) return refuse(EOPNOTSUPP);
    if (cap->max_send_wr > MAX_WR || cap->max_recv_wr > MAX_WR || cap->max_send_sge > MAX_SGE || cap->max_recv_sge > 1
        || cap->max_inline_data > MAX_INLINE) return refuse(EINVAL);
    struct qp *qp = calloc(1, sizeof *qp);
    qp->ibv = (struct ibv_qp) {.context = pd->context, .qp_context = init->qp_context, .pd = pd, .send_cq = init->send_cq,
        .recv_cq = init->recv_cq, .qp_type = IBV_QPT_RC, .qp_num = take_pages(qp_bytes(cap->max_recv_wr))};
    qp->init = *init;
    qp->peer_channel = -1;
    qp->mask = power_of_two(cap->max_send_wr) - 1;
    qp->stride = (sizeof(struct wqe) + cap->max_inline_data + 63) & -64;
    qp->ring = aligned_alloc(64, (qp->mask + 1ul) * qp->stride);
    qp->shared = page(qp->ibv.qp_num);
    *qp->shared = (struct shared_qp) {.owner = qp, .pd = pd->handle, .mask = power_of_two(cap->max_recv_wr) - 1,
        .recv_cq = init->recv_cq->handle, .async = ((struct context *) pd->context)->async};
    count_uses(&qp->ibv, 1);
    counts()->queue_pairs++;
    pthread_mutex_lock(&objects);
    qp->next = qps, qps = qp;
    pthread_mutex_unlock(&objects);
    return &qp->ibv;
}

int ibv_modify_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask) {
    struct qp *qp = (struct qp *) ibv;
    struct shared_qp *shared = qp->shared;
    if (mask & IBV_QP_DEST_QPN && (attr->dest_qp_num < QUEUES_AT / PAGE || attr->dest_qp_num >= KEYS_AT / PAGE)) return EINVAL;
    lock(&qp->send_lock), lock(&shared->lock);
    uint32_t from = shared->state, to = mask & IBV_QP_STATE ? attr->qp_state : from;
    bool is_allowed = to == IBV_QPS_ERR || (to == from && to != IBV_QPS_RTR)
        || (to == from + 1 && to <= IBV_QPS_RTS && (to != IBV_QPS_RTR || mask & IBV_QP_DEST_QPN));
    if (is_allowed) {
        if (mask & IBV_QP_DEST_QPN) shared->peer = attr->dest_qp_num;
        if (mask & IBV_QP_ACCESS_FLAGS) shared->access = attr->qp_access_flags;
        if (mask & IBV_QP_TIMEOUT) qp->timeout = attr->timeout;
        if (mask & IBV_QP_RETRY_CNT) qp->retries = attr->retry_cnt;
        if (mask & IBV_QP_RNR_RETRY) qp->rnr_retries = attr->rnr_retry;
        shared->state = ibv->state = to;
        if (to == IBV_QPS_ERR) fail_qp(ibv->qp_num);
    }
    unlock(&shared->lock);
    run(qp);
    unlock(&qp->send_lock);
    return is_allowed ? 0 : EINVAL;
}

int ibv_query_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *init) {
    struct qp *qp = (struct qp *) ibv;
    *init = qp->init;
    *attr = (struct ibv_qp_attr) {.qp_state = qp->shared->state, .cur_qp_state = qp->shared->state, .path_mtu = IBV_MTU_4096,
        .dest_qp_num = qp->shared->peer, .qp_access_flags = qp->shared->access, .cap = init->cap, .port_num = 1,
        .timeout = qp->timeout, .retry_cnt = qp->retries, .rnr_retry = qp->rnr_retries};
    return 0;
}

int ibv_destroy_qp(struct ibv_qp *ibv) {
    struct qp *qp = (struct qp *) ibv, **link = &qps;
    pthread_mutex_lock(&objects);
    while (*link != qp) link = &(*link)->next;
    *link = qp->next;
    pthread_mutex_unlock(&objects);
    lock(&qp->shared->lock);
    qp->shared->state = IBV_QPS_RESET;
    unlock(&qp->shared->lock);
    erase(ibv->qp_num * PAGE, qp_bytes(qp->init.cap.max_recv_wr));
    if (qp->peer_channel >= 0) close(qp->peer_channel);
    count_uses(ibv, -1);
    return free(qp->ring), free(qp), 0;
}
