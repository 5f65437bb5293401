#include "device.h"

#include "common/pipes.h"
#include "completions.h"
#include "interrupts.h"
#include "memory.h"
#include "posting.h"
#include "process.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#undef ibv_get_device_list
#undef ibv_query_port

#define DEFAULT_PKEY 0xFFFF
#define FOUR_LANES 2
#define PHYSICAL_DISABLED 3
#define PHYSICAL_LINK_UP 5
#define SYSFS_ROCE_V2 1

static struct ibv_device devices[DEVICES] = {
        {.name = "soft0", .dev_name = "uverbs0"},
        {.name = "soft1", .dev_name = "uverbs1"},
};

struct ibv_device *refresh_device(int device) {
    bool iwarp = fabric->settings[device].iwarp;
    devices[device].node_type = iwarp ? IBV_NODE_RNIC : IBV_NODE_CA;
    devices[device].transport_type = iwarp ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
    return &devices[device];
}

struct ibv_device **ibv_get_device_list(int *count) {
    join_fabric();
    struct ibv_device **list = calloc(DEVICES + 1, sizeof *list);
    int found = 0;
    for (int device = 0; device < DEVICES; device++) {
        if (!fabric->settings[device].removed) {
            list[found++] = refresh_device(device);
        }
    }
    if (count) {
        *count = found;
    }
    return list;
}

void ibv_free_device_list(struct ibv_device **list) {
    free(list);
}

int ibv_get_device_index(struct ibv_device *device) {
    return device - devices;
}

__be64 ibv_get_device_guid(struct ibv_device *device) {
    return htobe64(guid_of(device - devices));
}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
    struct context *context = calloc(1, sizeof *context);
    context->device = device - devices;
    context->verbs = (struct verbs_context){.sz = sizeof context->verbs};
    if (fabric->settings[context->device].thread_domains) {
        context->verbs.alloc_td = alloc_td;
        context->verbs.dealloc_td = dealloc_td;
        context->verbs.alloc_parent_domain = alloc_parent_domain;
    }
    struct ibv_context *ibv = &context->verbs.context;
    *ibv = (struct ibv_context){
            .abi_compat = __VERBS_ABI_IS_EXTENDED,
            .device = device,
            .cmd_fd = -1,
            .async_fd = create_pipe(context->device, &context->async_pipe),
            .num_comp_vectors = COMPLETION_VECTORS,
            .ops = {.post_send = post_send, .post_recv = post_recv, .poll_cq = poll_cq, .req_notify_cq = arm_cq},
    };
    if (ibv->async_fd < 0) {
        free(context);
        return NULL;
    }
    return ibv;
}

int ibv_close_device(struct ibv_context *context) {
    remove_pipe(context_of(context)->async_pipe, context->async_fd);
    free(context_of(context));
    return 0;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *out) {
    for (struct pipe_event event; read_event(context->async_fd, &event);) {
        if (!event.queue) {
            *out = (struct ibv_async_event){.event_type = event.type, .element.port_num = 1};
            return 0;
        }
        /* Both kinds of shared queue start with their owner, which is NULL once they are destroyed. */
        *out = (struct ibv_async_event){.event_type = event.type, .element.cq = *(void **) page(event.queue)};
        if (out->element.cq) {
            return 0;
        }
    }
    return -1;
}

void ibv_ack_async_event(struct ibv_async_event *) {}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *out) {
    *out = (struct ibv_device_attr){
            .fw_ver = "softnic",
            .node_guid = ibv_get_device_guid(context->device),
            .sys_image_guid = ibv_get_device_guid(context->device),
            .vendor_id = fabric->settings[context_of(context)->device].vendor,
            .max_mr_size = 1ul << 36,
            .page_size_cap = PAGE,
            .max_qp = 1 << 16,
            .max_qp_wr = MAX_WR,
            .max_sge = MAX_SGE,
            .max_cq = 1 << 16,
            .max_cqe = MAX_CQE,
            .max_mr = MAX_KEYS,
            .max_pd = 1 << 20,
            .max_qp_rd_atom = 16,
            .max_qp_init_rd_atom = 16,
            .max_pkeys = 1,
            .phys_port_cnt = 1,
    };
    return 0;
}

enum ibv_mtu active_mtu(void) {
    const char *bytes = getenv("SOFTNIC_MTU");
    enum ibv_mtu mtu = IBV_MTU_4096;
    while (bytes && mtu > IBV_MTU_256 && 128 << mtu > atoi(bytes)) {
        mtu--;
    }
    return mtu;
}

/* The code of the fastest lane of which four fit into the port's rate. */
static uint8_t lane_speed(uint64_t port_gbps) {
    static const uint64_t rates[] = {10, 20, 40, 40, 56, 100, 200, 400};
    int bit = 7;
    while (bit > 0 && rates[bit] > port_gbps) {
        bit--;
    }
    return 1 << bit;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *out) {
    volatile struct settings *settings = &fabric->settings[context_of(context)->device];
    struct ibv_port_attr attributes = {
            .state = settings->down ? IBV_PORT_DOWN : IBV_PORT_ACTIVE,
            .phys_state = settings->down ? PHYSICAL_DISABLED : PHYSICAL_LINK_UP,
            .max_mtu = IBV_MTU_4096,
            .active_mtu = active_mtu(),
            .gid_tbl_len = 1,
            .pkey_tbl_len = 1,
            .max_msg_sz = 1 << 30,
            .active_width = FOUR_LANES,
            .active_speed = lane_speed(settings->port_gbps),
            .link_layer = IBV_LINK_LAYER_ETHERNET,
    };
    /* The caller may have the older, shorter struct. */
    memcpy(out, &attributes, offsetof(struct ibv_port_attr, flags));
    return port == 1 ? 0 : EINVAL;
}

int ibv_query_pkey(struct ibv_context *, uint8_t, int, __be16 *out) {
    *out = DEFAULT_PKEY;
    return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t, int, union ibv_gid *out) {
    *out = (union ibv_gid){.raw = {[10] = 0xFF, 0xFF, 198, 18, context_of(context)->device, 1}};
    return 0;
}

int ibv_query_gid_type(struct ibv_context *, uint8_t, unsigned, int *out) {
    *out = SYSFS_ROCE_V2;
    return 0;
}

int _ibv_query_gid_ex(
        struct ibv_context *context, uint32_t port, uint32_t index, struct ibv_gid_entry *out, uint32_t, size_t) {
    *out = (struct ibv_gid_entry){.gid_index = index, .port_num = port, .gid_type = IBV_GID_TYPE_ROCE_V2};
    return ibv_query_gid(context, port, index, &out->gid);
}

/* The real library's versions of these would take this device for one of its own. */

int ibv_query_ece(struct ibv_qp *, struct ibv_ece *) {
    return EOPNOTSUPP;
}

int ibv_set_ece(struct ibv_qp *, struct ibv_ece *) {
    return EOPNOTSUPP;
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *, struct ibv_srq_init_attr *) {
    return refuse(EOPNOTSUPP);
}
