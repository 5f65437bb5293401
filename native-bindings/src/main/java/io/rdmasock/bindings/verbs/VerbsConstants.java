package io.rdmasock.bindings.verbs;

/** Values from rdma-core's headers, under their C names. */
public final class VerbsConstants {
    public static final int IBV_ACCESS_LOCAL_WRITE = 1;
    public static final int IBV_ACCESS_REMOTE_WRITE = 2;
    public static final int IBV_ACCESS_RELAXED_ORDERING = 1 << 20;
    public static final int IBV_QPT_RC = 2;
    public static final int IBV_QP_STATE = 1;
    public static final int IBV_QPS_ERR = 6;
    public static final int IBV_WR_RDMA_WRITE = 0;
    public static final int IBV_WR_SEND = 2;
    public static final int IBV_SEND_SIGNALED = 2;
    public static final int IBV_SEND_INLINE = 8;
    public static final int IBV_WC_SUCCESS = 0;
    public static final int IBV_WC_RETRY_EXC_ERR = 12;
    public static final int IBV_TRANSPORT_IWARP = 1;
    public static final int IBV_EVENT_CQ_ERR = 0;
    public static final int IBV_EVENT_QP_FATAL = 1;
    public static final int IBV_EVENT_QP_REQ_ERR = 2;
    public static final int IBV_EVENT_QP_ACCESS_ERR = 3;
    public static final int IBV_EVENT_DEVICE_FATAL = 8;
    public static final int IBV_EVENT_PORT_ERR = 10;

    public static final int RDMA_PS_TCP = 0x106;
    public static final int RDMA_CM_EVENT_ADDR_RESOLVED = 0;
    public static final int RDMA_CM_EVENT_ROUTE_RESOLVED = 2;
    public static final int RDMA_CM_EVENT_CONNECT_REQUEST = 4;
    public static final int RDMA_CM_EVENT_CONNECT_ERROR = 6;
    public static final int RDMA_CM_EVENT_REJECTED = 8;
    public static final int RDMA_CM_EVENT_ESTABLISHED = 9;
    public static final int RDMA_CM_EVENT_DEVICE_REMOVAL = 11;
    public static final int RDMA_CM_EVENT_ADDR_CHANGE = 14;
    public static final int RDMA_OPTION_ID = 0;
    public static final int RDMA_OPTION_ID_TOS = 0;
    public static final int RDMA_OPTION_ID_AFONLY = 2;
    public static final int RDMA_OPTION_ID_ACK_TIMEOUT = 3;

    public static final int IBV_FORK_UNNEEDED = 2;

    private VerbsConstants() {}
}
