#include "commands.h"

#include "addresses.h"
#include "common/fabric.h"
#include "common/pipes.h"
#include "peers.h"
#include "verbs/device.h"

#include <endian.h>
#include <string.h>

union command {
    struct ucma_abi_cmd_hdr header;
    struct ucma_abi_create_id create;
    struct ucma_abi_get_event get_event;
    struct ucma_abi_destroy_id destroy;
    struct ucma_abi_bind_ip bind;
    struct ucma_abi_resolve_ip resolve;
    struct ucma_abi_resolve_route route;
    struct ucma_abi_query query;
    struct ucma_abi_init_qp_attr qp_attr;
    struct ucma_abi_listen listen;
    struct ucma_abi_connect connect;
    struct ucma_abi_accept accept;
    struct ucma_abi_reject reject;
    struct ucma_abi_disconnect disconnect;
    struct ucma_abi_set_option option;
    struct ucma_abi_migrate_id migrate;
};

static int create(int channel, const struct ucma_abi_create_id *in) {
    if (in->ps != RDMA_PS_TCP) {
        return EPROTONOSUPPORT;
    }
    struct id *id = create_id(channel, in->uid);
    if (!id) {
        return ENOMEM;
    }
    ((struct ucma_abi_create_id_resp *) in->response)->id = id->handle;
    return 0;
}

static int destroy(struct id *id, struct ucma_abi_destroy_id_resp *out) {
    out->events_reported = id->events_reported;
    destroy_id(id);
    return 0;
}

static int migrate(struct id *id, int channel, struct ucma_abi_migrate_resp *out) {
    out->events_reported = id->events_reported;
    move_id(id, channel);
    return 0;
}

/* As in the kernel, a type of service that is set after this has no effect. */
static int resolve_route(struct id *id) {
    if (id->state != RESOLVED) {
        return EINVAL;
    }
    id->state = ROUTED;
    id->has_route = true;
    id->path = (struct path){.mtu = active_mtu(), .tos = id->tos};
    raise_event(id, RDMA_CM_EVENT_ROUTE_RESOLVED, 0, NULL);
    return 0;
}

static int describe_route(struct id *id, struct ucma_abi_query_route_resp *out) {
    *out = (struct ucma_abi_query_route_resp){.src_addr = id->local, .dst_addr = id->remote};
    if (id->device != NO_DEVICE) {
        out->node_guid = htobe64(guid_of(id->device));
        out->ibdev_index = id->device;
        out->port_num = 1;
        out->num_paths = id->has_route && !fabric->settings[id->device].iwarp;
        out->ib_route[0] =
                (struct ib_user_path_rec){.mtu = id->path.mtu, .pkey = 0xFFFF, .numb_path = 1, .reversible = 1};
    }
    return 0;
}

static int attributes_for(enum ibv_qp_state state) {
    switch (state) {
    case IBV_QPS_INIT:
        return IBV_QP_ACCESS_FLAGS | IBV_QP_PORT;
    case IBV_QPS_RTR:
        return IBV_QP_DEST_QPN | IBV_QP_PATH_MTU | IBV_QP_AV;
    default:
        return IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY;
    }
}

static int describe_qp(struct id *id, enum ibv_qp_state state, struct ib_uverbs_qp_attr *out) {
    *out = (struct ib_uverbs_qp_attr){
            .qp_attr_mask = IBV_QP_STATE | attributes_for(state),
            .qp_state = state,
            .port_num = 1,
            .path_mtu = id->path.mtu,
            .dest_qp_num = id->peer.qp_num,
            .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | (id->peer.responder_resources ? IBV_ACCESS_REMOTE_READ : 0),
            .ah_attr.grh.traffic_class = id->path.tos,
            .timeout = id->ack_timeout,
            .retry_cnt = id->path.retries,
            .rnr_retry = id->peer.rnr_retry_count,
    };
    return 0;
}

static int reject(struct id *id, const struct ucma_abi_reject *in) {
    struct ucma_abi_conn_param param = {.private_data_len = in->private_data_len};
    memcpy(param.private_data, in->private_data, in->private_data_len);
    return send_rejection(id, &param);
}

static int set_option(struct id *id, const struct ucma_abi_set_option *in) {
    if (in->level != RDMA_OPTION_ID) {
        return ENOSYS;
    }
    if (in->optname == RDMA_OPTION_ID_ACK_TIMEOUT) {
        id->ack_timeout = *(uint8_t *) in->optval;
    } else if (in->optname == RDMA_OPTION_ID_TOS) {
        id->tos = *(uint8_t *) in->optval;
    }
    return 0;
}

/* Each command has its id's handle in another place. */
#define ON_ID(member, call) ((id = find_id(in->member.id)) ? (call) : ENOENT)

int obey(int channel, const void *command) {
    const union command *in = command;
    struct id *id;
    switch (in->header.cmd) {
    case UCMA_CMD_CREATE_ID:
        return create(channel, &in->create);
    case UCMA_CMD_GET_EVENT:
        return take_event(channel, (void *) in->get_event.response);
    case UCMA_CMD_DESTROY_ID:
        return ON_ID(destroy, destroy(id, (void *) in->destroy.response));
    case UCMA_CMD_MIGRATE_ID:
        return ON_ID(migrate, migrate(id, channel, (void *) in->migrate.response));
    case UCMA_CMD_BIND_IP:
        return ON_ID(bind, bind_id(id, in->bind.addr));
    case UCMA_CMD_RESOLVE_IP:
        return ON_ID(resolve, resolve_address(id, in->resolve.src_addr, in->resolve.dst_addr));
    case UCMA_CMD_RESOLVE_ROUTE:
        return ON_ID(route, resolve_route(id));
    case UCMA_CMD_QUERY_ROUTE:
        return ON_ID(query, describe_route(id, (void *) in->query.response));
    case UCMA_CMD_INIT_QP_ATTR:
        return ON_ID(qp_attr, describe_qp(id, in->qp_attr.qp_state, (void *) in->qp_attr.response));
    case UCMA_CMD_SET_OPTION:
        return ON_ID(option, set_option(id, &in->option));
    case UCMA_CMD_LISTEN:
        return ON_ID(listen, listen_on(id));
    case UCMA_CMD_CONNECT:
        return ON_ID(connect, send_request(id, &in->connect.conn_param));
    case UCMA_CMD_ACCEPT:
        return ON_ID(accept, send_acceptance(id, in->accept.uid, &in->accept.conn_param));
    case UCMA_CMD_REJECT:
        return ON_ID(reject, reject(id, &in->reject));
    case UCMA_CMD_DISCONNECT:
        return ON_ID(disconnect, send_disconnect(id));
    case UCMA_CMD_NOTIFY:
        return 0;
    default:
        return ENOSYS;
    }
}
