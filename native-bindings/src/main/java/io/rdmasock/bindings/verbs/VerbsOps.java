package io.rdmasock.bindings.verbs;

import com.kenai.jffi.CallContext;
import com.kenai.jffi.CallingConvention;
import com.kenai.jffi.Invoker;
import com.kenai.jffi.Type;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvContext;
import java.nio.ByteBuffer;

/** The data-path verbs, which have no symbols: a device's context holds pointers to its provider's functions. */
public final class VerbsOps {
    private static final Invoker INVOKER = Invoker.getInstance();
    private static final CallContext TWO_WORDS = returningInt(Type.POINTER, Type.SINT64);
    private static final CallContext THREE_WORDS = returningInt(Type.POINTER, Type.SINT64, Type.POINTER);

    private final long pollCq;
    private final long reqNotifyCq;
    private final long postSend;
    private final long postRecv;

    public VerbsOps(long context) {
        ByteBuffer fields = Memory.view(context, IbvContext.SIZE);
        pollCq = fields.getLong(IbvContext.OPS__POLL_CQ);
        reqNotifyCq = fields.getLong(IbvContext.OPS__REQ_NOTIFY_CQ);
        postSend = fields.getLong(IbvContext.OPS__POST_SEND);
        postRecv = fields.getLong(IbvContext.OPS__POST_RECV);
    }

    private static CallContext returningInt(Type... parameters) {
        return CallContext.getCallContext(Type.SINT32, parameters, CallingConvention.DEFAULT, false);
    }

    public int ibv_poll_cq(long cq, int capacity, long completions) {
        return (int) INVOKER.invokeN3(THREE_WORDS, pollCq, cq, capacity, completions);
    }

    public int ibv_req_notify_cq(long cq, int solicitedOnly) {
        return (int) INVOKER.invokeN2(TWO_WORDS, reqNotifyCq, cq, solicitedOnly);
    }

    public int ibv_post_send(long qp, long request, long badRequestOut) {
        return (int) INVOKER.invokeN3(THREE_WORDS, postSend, qp, request, badRequestOut);
    }

    public int ibv_post_recv(long qp, long request, long badRequestOut) {
        return (int) INVOKER.invokeN3(THREE_WORDS, postRecv, qp, request, badRequestOut);
    }
}
