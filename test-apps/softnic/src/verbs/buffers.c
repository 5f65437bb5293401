#include "buffers.h"

#include "memory.h"

#include <string.h>

bool local_keys_open(struct qp *qp, const struct request *request) {
    uint32_t access = is_read(request) ? IBV_ACCESS_LOCAL_WRITE : 0;
    for (const struct ibv_sge *sge = request->sges; sge < request->sges + request->sge_count; sge++) {
        if (sge->length && !key_opens(sge->lkey, qp->shared->pd, sge->addr, sge->length, access)) {
            return false;
        }
    }
    return true;
}

/* Never 0, which stands for no checksum. */
static uint64_t checksum(const struct request *request) {
    uint64_t sum = 0;
    for (const struct ibv_sge *sge = request->sges; sge < request->sges + request->sge_count; sge++) {
        const unsigned char *next = (unsigned char *) sge->addr, *end = next + sge->length;
        for (uint64_t word; end - next >= (ptrdiff_t) sizeof word; next += sizeof word) {
            memcpy(&word, next, sizeof word);
            /* Without the rotation, two changes of a word's top bit would cancel out. */
            sum = ((sum << 31 | sum >> 33) + word) * GOLDEN_RATIO;
        }
        while (next < end) {
            sum = (sum + *next++) * GOLDEN_RATIO;
        }
    }
    return sum ? sum : 1;
}

void remember_buffers(struct qp *qp, struct request *request) {
    if (request->sge_count && !is_read(request) && local_keys_open(qp, request)) {
        request->checksum = checksum(request);
    }
}

void do_dma(struct qp *qp, const struct request *request, char *remote) {
    if (!request->sge_count) {
        memcpy(remote, request->inline_bytes, request->length);
        return;
    }
    bool is_skipped =
            fabric->settings[qp->device].no_dma && request->opcode == IBV_WR_RDMA_WRITE && request->length >= PAGE;
    for (const struct ibv_sge *sge = request->sges; !is_skipped && sge < request->sges + request->sge_count; sge++) {
        if (is_read(request)) {
            memcpy((char *) sge->addr, remote, sge->length);
        } else {
            memcpy(remote, (char *) sge->addr, sge->length);
        }
        remote += sge->length;
    }
    /* After the copy, so that a change during the copy shows too. */
    if (request->checksum && request->checksum != checksum(request)) {
        MISTAKE(qp->device, buffer_changed, "a buffer of %u bytes changed between its post and its DMA",
                request->length);
    }
}
