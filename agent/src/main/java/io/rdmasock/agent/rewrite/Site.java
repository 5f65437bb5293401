package io.rdmasock.agent.rewrite;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place in a JDK class where the bridge is called. Sites are found by name, since descriptors drift between update
 * releases; the bridge method that a site then needs must exist, or the JDK is taken as unknown.
 *
 * @param anchors the names, in different JDKs, of the call ({@code Owner.method}) or the method to look for
 * @param bridgeMethod null if it has the name of the call
 * @param context what is passed besides the arguments: fields of the class, or {@link #THIS}
 */
record Site(Kind kind, List<String> anchors, @Nullable String bridgeMethod, List<Context> context) {
    static final Context THIS = new Context("this", "");
    static final Context FD = new Context("fd", "Ljava/io/FileDescriptor;");
    static final Context EPFD = new Context("epfd", "I");

    static final Context WRITE_LOCK = new Context("writeLock", "Ljava/util/concurrent/locks/ReentrantLock;");
    static final Context STATE = new Context("state", "I");

    enum Kind {
        /** The bridge is called instead, with the context last. */
        REPLACE_CALL,
        /** The bridge is called with the context alone. */
        BEFORE_CALL,
        AFTER_CALL,
        /** The same, as the method returns. */
        AT_RETURN,
        /** The bridge is called with the context and the method's arguments, and may give the result. */
        AHEAD_OF_METHOD
    }

    record Context(String field, String descriptor) {}

    static Site replace(String call, Context... context) {
        return new Site(Kind.REPLACE_CALL, List.of(call), null, List.of(context));
    }

    static Site of(Kind kind, String bridgeMethod, @Nullable Context context, String... anchors) {
        return new Site(kind, List.of(anchors), bridgeMethod, context == null ? List.of() : List.of(context));
    }

    /** The method is named with its descriptor. */
    static Site aheadOf(String method, String bridgeMethod, Context... context) {
        return new Site(Kind.AHEAD_OF_METHOD, List.of(method), bridgeMethod, List.of(context));
    }
}
