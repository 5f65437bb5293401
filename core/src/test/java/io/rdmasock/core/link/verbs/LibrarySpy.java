package io.rdmasock.core.link.verbs;

import com.kenai.jffi.LastError;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.bindings.verbs.LibRdmacm;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;

/**
 * Passes calls on to the real libraries. A test can watch a function, and can make it do what some drivers do and the
 * software device does not.
 */
final class LibrarySpy {
    interface Interceptor {
        Object call(Object[] arguments, Callable<Object> real) throws Exception;
    }

    final LibIbverbs ibv = around(LibIbverbs.class, LibIbverbs.load());
    final LibRdmacm cm = around(LibRdmacm.class, LibRdmacm.load());

    /** The name of each function that has been entered, in order. */
    final List<String> calls = new CopyOnWriteArrayList<>();

    private final Map<String, Interceptor> interceptors = new ConcurrentHashMap<>();

    private <T> T around(Class<T> functions, T library) {
        return functions.cast(Proxy.newProxyInstance(
                functions.getClassLoader(), new Class<?>[] {functions}, (proxy, function, arguments) -> {
                    Interceptor interceptor = interceptors.getOrDefault(function.getName(), (all, real) -> real.call());
                    calls.add(function.getName());
                    return interceptor.call(arguments, () -> function.invoke(library, arguments));
                }));
    }

    long count(String function) {
        return calls.stream().filter(function::equals).count();
    }

    /** Replaces the function's earlier interceptor. */
    void intercept(String function, Interceptor interceptor) {
        interceptors.put(function, interceptor);
    }

    void release(String function) {
        interceptors.remove(function);
    }

    /** Returns a list that gets a description of each later call's arguments. */
    <T> List<T> watch(String function, Function<Object[], T> describe) {
        List<T> seen = new CopyOnWriteArrayList<>();
        intercept(function, (arguments, real) -> {
            seen.add(describe.apply(arguments));
            return real.call();
        });
        return seen;
    }

    /** Makes later calls wait for the latch. */
    CountDownLatch hold(String function) {
        CountDownLatch latch = new CountDownLatch(1);
        intercept(function, (arguments, real) -> {
            latch.await();
            return real.call();
        });
        return latch;
    }

    /** The result of a C function that fails with this errno. */
    static int fail(int errno) {
        LastError.getInstance().set(errno);
        return -1;
    }

    void throwOutOfMemoryIn(String function) {
        intercept(function, (arguments, real) -> {
            throw new OutOfMemoryError("injected");
        });
    }
}
