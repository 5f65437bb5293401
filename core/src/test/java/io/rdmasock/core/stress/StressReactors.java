package io.rdmasock.core.stress;

import io.rdmasock.bindings.libc.Epoll;
import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.loop.Reactor;
import java.lang.reflect.Field;

/** Makes reactors that take timers and descriptors but never run, so that only a test's actors touch its state. */
public final class StressReactors {
    private static final Field KERNEL = StressFields.of(Reactor.class, "kernel");

    /** A test makes too many reactors to give each an epoll set, so all share this one. Nobody waits on it. */
    private static final Object SHARED_KERNEL = newKernel();

    /** A descriptor for a fake socket to name. It is never readable. */
    static final int TCP_FD = newDescriptor();

    private StressReactors() {}

    public static Reactor newIdleReactor() {
        Reactor reactor = new Reactor();
        StressFields.set(KERNEL, reactor, SHARED_KERNEL);
        return reactor;
    }

    private static Object newKernel() {
        try {
            var constructor = KERNEL.getType().getDeclaredConstructor(Epoll.class, EventFd.class);
            constructor.setAccessible(true);
            return constructor.newInstance(new Epoll(), new EventFd());
        } catch (ReflectiveOperationException | NativeException e) {
            throw new IllegalStateException(e);
        }
    }

    private static int newDescriptor() {
        try {
            return new EventFd().fd();
        } catch (NativeException e) {
            throw new IllegalStateException(e);
        }
    }
}
