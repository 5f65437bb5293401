package io.rdmasock.agent.rewrite;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of Netty's native methods, and the methods of {@code RdmaSockNetty} that run before and after it.
 *
 * @param method its name and descriptor, with Netty's prefix left out of class names
 */
record NettyHookPoint(
        String method, @Nullable Call before, @Nullable Call after) {
    /** As an argument: the class of the object that calls the native method, or the class of a static caller. */
    static final int CALLER = -1;

    /** @param arguments the indexes of the native method's arguments that the hook takes */
    record Call(String hook, List<Integer> arguments) {}

    static NettyHookPoint at(String method) {
        return new NettyHookPoint(method, null, null);
    }

    NettyHookPoint before(String hook, int... arguments) {
        return new NettyHookPoint(method, call(hook, arguments), after);
    }

    /** The hook also takes the native method's result, or 0 if it has none. */
    NettyHookPoint after(String hook, int... arguments) {
        return new NettyHookPoint(method, before, call(hook, arguments));
    }

    private static Call call(String hook, int... arguments) {
        List<Integer> indexes = new ArrayList<>();
        for (int index : arguments) {
            indexes.add(index);
        }
        return new Call(hook, indexes);
    }
}
