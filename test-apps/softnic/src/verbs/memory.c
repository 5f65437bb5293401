#include "memory.h"

#include "device.h"
#include "shared_pages.h"
#include "worker.h"

#include <stdlib.h>
#include <sys/resource.h>

#undef ibv_reg_mr

struct mr {
    struct ibv_mr ibv;
    uint64_t locked_bytes;

    /* NULL if only this process's own requests read the region. */
    struct shared_pages *pages;
};

static _Atomic uint64_t locked_bytes;

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    struct pd *pd = calloc(1, sizeof *pd);
    pd->ibv = (struct ibv_pd){.context = context, .handle = ++fabric->serials};
    return &pd->ibv;
}

int ibv_dealloc_pd(struct ibv_pd *ibv) {
    struct pd *pd = (struct pd *) ibv;
    if (pd->users) {
        return EBUSY;
    }
    if (pd->base) {
        pd->base->users--;
    }
    if (pd->td) {
        pd->td->users--;
    }
    free(pd);
    return 0;
}

struct ibv_td *alloc_td(struct ibv_context *context, struct ibv_td_init_attr *init) {
    if (init->comp_mask) {
        return refuse(EINVAL);
    }
    struct td *td = calloc(1, sizeof *td);
    td->ibv.context = context;
    counts(context_of(context)->device)->live_thread_domains++;
    return &td->ibv;
}

int dealloc_td(struct ibv_td *td) {
    if (((struct td *) td)->users) {
        return EBUSY;
    }
    counts(context_of(td->context)->device)->live_thread_domains--;
    free(td);
    return 0;
}

struct ibv_pd *alloc_parent_domain(struct ibv_context *, struct ibv_parent_domain_init_attr *init) {
    if (!init->pd || init->comp_mask) {
        return refuse(EINVAL);
    }
    struct pd *pd = malloc(sizeof *pd);
    *pd = (struct pd){.ibv = *init->pd, .base = (struct pd *) init->pd, .td = (struct td *) init->td};
    pd->base->users++;
    if (pd->td) {
        pd->td->users++;
    }
    return &pd->ibv;
}

/* As in the kernel, a page counts once for each region that covers it. */
static bool take_locked_bytes(int device, uint64_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if ((locked_bytes += bytes) > limit.rlim_cur && fabric->settings[device].memlock) {
        locked_bytes -= bytes;
        return false;
    }
    return true;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
    if (!length || (access & IBV_ACCESS_REMOTE_WRITE && !(access & IBV_ACCESS_LOCAL_WRITE))) {
        return refuse(EINVAL);
    }
    int device = context_of(pd->context)->device;
    if (fabric->settings[device].relaxed_only && !(access & IBV_ACCESS_RELAXED_ORDERING)) {
        return refuse(EOPNOTSUPP);
    }
    char *start = (char *) ((uintptr_t) address & -PAGE);
    char *end = (char *) round_to_pages((uintptr_t) address + length);
    uint64_t key = ++fabric->keys;
    if (key >= MAX_KEYS || !take_locked_bytes(device, end - start)) {
        return refuse(ENOMEM);
    }
    struct shared_pages *pages = NULL;
    if (access & (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ) && !(pages = share_pages(start, end))) {
        locked_bytes -= end - start;
        return NULL;
    }
    *region(key) = (struct region){
            .access = access,
            .pid = own_pid,
            .device = device,
            .address = (uintptr_t) address,
            .length = length,
            .fabric_offset = pages ? pages->fabric_offset + ((char *) address - pages->start) : 0,
    };
    region(key)->pd = pd->handle;
    struct mr *mr = malloc(sizeof *mr);
    *mr = (struct mr){
            .ibv = {.context = pd->context, .pd = pd, .addr = address, .length = length, .lkey = key, .rkey = key},
            .locked_bytes = end - start,
            .pages = pages,
    };
    ((struct pd *) pd)->users++;
    counts(device)->registrations++;
    return &mr->ibv;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length, uint64_t iova, unsigned access) {
    return iova == (uintptr_t) address ? ibv_reg_mr(pd, address, length, access) : refuse(EOPNOTSUPP);
}

enum ibv_fork_status ibv_is_fork_initialized(void) {
    return IBV_FORK_UNNEEDED;
}

int ibv_dereg_mr(struct ibv_mr *ibv) {
    struct mr *mr = (struct mr *) ibv;
    region(ibv->lkey)->pd = 0;
    /* The program may unmap the memory as soon as this returns. */
    await_running_requests(ibv->pd);
    if (mr->pages) {
        unshare_pages(mr->pages);
    }
    locked_bytes -= mr->locked_bytes;
    ((struct pd *) ibv->pd)->users--;
    free(mr);
    return 0;
}
