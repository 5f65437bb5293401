package io.rdmasock.bindings.verbs;

import io.rdmasock.bindings.libc.Libraries;

/** libibverbs under its C names. The calls that its header inlines are in {@link VerbsOps}. */
public interface LibIbverbs {
    /** Throws {@link UnsatisfiedLinkError} if the library is not installed. */
    static LibIbverbs load() {
        return Libraries.load(LibIbverbs.class, "libibverbs.so.1");
    }

    long ibv_get_device_list(long countOut);

    void ibv_free_device_list(long list);

    String ibv_get_device_name(long device);

    long ibv_open_device(long device);

    int ibv_close_device(long context);

    int ibv_query_device(long context, long attributes);

    int ibv_get_async_event(long context, long eventOut);

    void ibv_ack_async_event(long event);

    String ibv_event_type_str(int type);

    int ibv_query_port(long context, byte port, long attributes);

    /** rdma-core has it since version 35. */
    int ibv_is_fork_initialized();

    long ibv_alloc_pd(long context);

    int ibv_dealloc_pd(long pd);

    long ibv_reg_mr(long pd, long address, long length, int access);

    /** Drops optional flags that the kernel does not know. rdma-core has it since version 28. */
    long ibv_reg_mr_iova2(long pd, long address, long length, long iova, int access);

    int ibv_dereg_mr(long mr);

    long ibv_create_comp_channel(long context);

    int ibv_destroy_comp_channel(long channel);

    long ibv_create_cq(long context, int entries, long cqContext, long channel, int vector);

    int ibv_destroy_cq(long cq);

    int ibv_destroy_qp(long qp);

    int ibv_modify_qp(long qp, long attributes, int mask);

    int ibv_get_cq_event(long channel, long cqOut, long contextOut);

    void ibv_ack_cq_events(long cq, int count);

    String ibv_wc_status_str(int status);
}
