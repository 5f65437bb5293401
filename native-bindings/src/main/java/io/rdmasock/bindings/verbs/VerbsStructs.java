package io.rdmasock.bindings.verbs;

import io.rdmasock.bindings.libc.CStruct;

/** Layouts of rdma-core's structs, on 64-bit Linux. */
public final class VerbsStructs {
    private VerbsStructs() {}

    @CStruct("struct ibv_context")
    public static final class IbvContext {
        public static final int SIZE = 328;
        public static final int DEVICE = 0;
        public static final int OPS__POLL_CQ = 96;
        public static final int OPS__REQ_NOTIFY_CQ = 104;
        public static final int OPS__POST_SEND = 208;
        public static final int OPS__POST_RECV = 216;
        public static final int ASYNC_FD = 268;
        public static final int NUM_COMP_VECTORS = 272;
        public static final int ABI_COMPAT = 320;

        private IbvContext() {}
    }

    @CStruct("struct ibv_device")
    public static final class IbvDevice {
        public static final int SIZE = 664;
        public static final int TRANSPORT_TYPE = 20;

        private IbvDevice() {}
    }

    @CStruct("struct ibv_device_attr")
    public static final class IbvDeviceAttr {
        public static final int SIZE = 232;
        public static final int VENDOR_ID = 96;
        public static final int MAX_QP_WR = 112;
        public static final int MAX_CQE = 132;

        private IbvDeviceAttr() {}
    }

    @CStruct("struct ibv_async_event")
    public static final class IbvAsyncEvent {
        public static final int SIZE = 16;
        public static final int ELEMENT = 0;
        public static final int EVENT_TYPE = 8;

        private IbvAsyncEvent() {}
    }

    @CStruct("struct ibv_comp_channel")
    public static final class IbvCompChannel {
        public static final int SIZE = 16;
        public static final int FD = 8;

        private IbvCompChannel() {}
    }

    /** Its size grows with rdma-core's versions. */
    @CStruct("struct ibv_port_attr")
    public static final class IbvPortAttr {
        public static final int MAX_MTU = 4;
        public static final int ACTIVE_MTU = 8;
        public static final int ACTIVE_WIDTH = 43;
        public static final int ACTIVE_SPEED = 44;

        private IbvPortAttr() {}
    }

    @CStruct("struct ibv_parent_domain_init_attr")
    public static final class IbvParentDomainInitAttr {
        public static final int SIZE = 48;
        public static final int PD = 0;
        public static final int TD = 8;

        private IbvParentDomainInitAttr() {}
    }

    @CStruct("struct ibv_mr")
    public static final class IbvMr {
        public static final int SIZE = 48;
        public static final int LKEY = 36;
        public static final int RKEY = 40;

        private IbvMr() {}
    }

    @CStruct("struct ibv_sge")
    public static final class IbvSge {
        public static final int SIZE = 16;
        public static final int ADDR = 0;
        public static final int LENGTH = 8;
        public static final int LKEY = 12;

        private IbvSge() {}
    }

    @CStruct("struct ibv_wc")
    public static final class IbvWc {
        public static final int SIZE = 48;
        public static final int WR_ID = 0;
        public static final int STATUS = 8;
        public static final int VENDOR_ERR = 16;
        public static final int BYTE_LEN = 20;

        private IbvWc() {}
    }

    @CStruct("struct ibv_send_wr")
    public static final class IbvSendWr {
        public static final int SIZE = 128;
        public static final int WR_ID = 0;
        public static final int NEXT = 8;
        public static final int SG_LIST = 16;
        public static final int NUM_SGE = 24;
        public static final int OPCODE = 28;
        public static final int SEND_FLAGS = 32;
        public static final int WR__RDMA__REMOTE_ADDR = 40;
        public static final int WR__RDMA__RKEY = 48;

        private IbvSendWr() {}
    }

    @CStruct("struct ibv_recv_wr")
    public static final class IbvRecvWr {
        public static final int SIZE = 32;
        public static final int WR_ID = 0;
        public static final int NEXT = 8;
        public static final int SG_LIST = 16;
        public static final int NUM_SGE = 24;

        private IbvRecvWr() {}
    }

    @CStruct("struct ibv_qp_init_attr")
    public static final class IbvQpInitAttr {
        public static final int SIZE = 64;
        public static final int SEND_CQ = 8;
        public static final int RECV_CQ = 16;
        public static final int CAP__MAX_SEND_WR = 32;
        public static final int CAP__MAX_RECV_WR = 36;
        public static final int CAP__MAX_SEND_SGE = 40;
        public static final int CAP__MAX_RECV_SGE = 44;
        public static final int CAP__MAX_INLINE_DATA = 48;
        public static final int QP_TYPE = 52;

        private IbvQpInitAttr() {}
    }

    @CStruct("struct ibv_qp_attr")
    public static final class IbvQpAttr {
        public static final int SIZE = 144;
        public static final int QP_STATE = 0;

        private IbvQpAttr() {}
    }

    @CStruct("struct rdma_event_channel")
    public static final class RdmaEventChannel {
        public static final int SIZE = 4;
        public static final int FD = 0;

        private RdmaEventChannel() {}
    }

    @CStruct("struct rdma_cm_id")
    public static final class RdmaCmId {
        public static final int SIZE = 416;
        public static final int VERBS = 0;
        public static final int QP = 24;
        public static final int ROUTE__ADDR__SRC_ADDR = 32;
        public static final int ROUTE__ADDR__DST_ADDR = 160;
        public static final int ROUTE__PATH_REC = 328;
        public static final int PORT_NUM = 348;

        private RdmaCmId() {}
    }

    @CStruct("struct ibv_sa_path_rec")
    public static final class IbvSaPathRec {
        public static final int SIZE = 64;
        public static final int MTU = 58;

        private IbvSaPathRec() {}
    }

    @CStruct("struct rdma_cm_event")
    public static final class RdmaCmEvent {
        public static final int SIZE = 80;
        public static final int ID = 0;
        public static final int LISTEN_ID = 8;
        public static final int EVENT = 16;
        public static final int STATUS = 20;
        public static final int PARAM__CONN__PRIVATE_DATA = 24;
        public static final int PARAM__CONN__PRIVATE_DATA_LEN = 32;

        private RdmaCmEvent() {}
    }

    @CStruct("struct rdma_conn_param")
    public static final class RdmaConnParam {
        public static final int SIZE = 24;
        public static final int PRIVATE_DATA = 0;
        public static final int PRIVATE_DATA_LEN = 8;
        public static final int RETRY_COUNT = 12;
        public static final int RNR_RETRY_COUNT = 13;

        private RdmaConnParam() {}
    }
}
