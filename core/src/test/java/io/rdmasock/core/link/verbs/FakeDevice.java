package io.rdmasock.core.link.verbs;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvAsyncEvent;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvContext;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvDevice;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvDeviceAttr;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvMr;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.loop.Reactor;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;

/** Stands in for libibverbs, to bring about what Soft-RoCE never does. */
final class FakeDevice implements AutoCloseable {
    static final Reactor REACTOR = new Reactor();
    static final int MAX_WORK_REQUESTS = 128;
    static final int MAX_COMPLETIONS = 256;

    static {
        REACTOR.start(() -> {});
    }

    final NativeBuffer context = new NativeBuffer(IbvContext.SIZE);
    final List<String> calls = new CopyOnWriteArrayList<>();
    final LibIbverbs ibv = (LibIbverbs) Proxy.newProxyInstance(
            LibIbverbs.class.getClassLoader(),
            new Class<?>[] {LibIbverbs.class},
            (proxy, method, arguments) -> call(method.getName(), arguments));

    /** The function that throws {@link OutOfMemoryError}, if any. */
    volatile String failing = "";

    private final NativeBuffer device = new NativeBuffer(IbvDevice.SIZE);
    private final NativeBuffer mr = new NativeBuffer(IbvMr.SIZE);
    private final EventFd eventFd = new EventFd();
    private final Semaphore acknowledged = new Semaphore(0);
    private final AtomicBoolean hasEvent = new AtomicBoolean();
    private volatile int eventType;
    private volatile long eventElement;

    FakeDevice() throws NativeException {
        context.bytes().putLong(IbvContext.DEVICE, device.address()).putInt(IbvContext.ASYNC_FD, eventFd.fd());
    }

    static <T> T onReactor(Callable<T> action) throws Exception {
        return Await.on(REACTOR, action);
    }

    /** Returns once the reactor has acknowledged the event and acted on it. */
    void raise(int type, long element) throws Exception {
        eventType = type;
        eventElement = element;
        hasEvent.set(true);
        eventFd.signal();
        if (!acknowledged.tryAcquire(1, MINUTES)) {
            throw new AssertionError("the event was never acknowledged");
        }
        onReactor(() -> true);
    }

    private Object call(String function, Object[] arguments) {
        if (function.equals(failing)) {
            throw new OutOfMemoryError("injected");
        }
        calls.add(function);
        switch (function) {
            case "ibv_query_device" ->
                Memory.view((long) arguments[1], IbvDeviceAttr.SIZE)
                        .putInt(IbvDeviceAttr.MAX_QP_WR, MAX_WORK_REQUESTS)
                        .putInt(IbvDeviceAttr.MAX_CQE, MAX_COMPLETIONS);
            case "ibv_get_async_event" -> {
                // Reading the empty descriptor leaves EAGAIN, as the library's own read does.
                eventFd.clear();
                if (!hasEvent.getAndSet(false)) {
                    return -1;
                }
                Memory.view((long) arguments[1], IbvAsyncEvent.SIZE)
                        .putInt(IbvAsyncEvent.EVENT_TYPE, eventType)
                        .putLong(IbvAsyncEvent.ELEMENT, eventElement);
            }
            case "ibv_ack_async_event" -> acknowledged.release();
            default -> {}
        }
        return switch (function) {
            case "ibv_get_device_name" -> "fake0";
            case "ibv_event_type_str" -> "event " + arguments[0];
            case "ibv_alloc_pd" -> 1L;
            case "ibv_reg_mr" -> mr.address();
            default -> 0;
        };
    }

    @Override
    public void close() {
        eventFd.close();
        mr.close();
        device.close();
        context.close();
    }
}
