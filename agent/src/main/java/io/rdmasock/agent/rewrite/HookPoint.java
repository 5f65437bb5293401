package io.rdmasock.agent.rewrite;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place in a JDK class where the bridge is called. Hook points are found by name, since descriptors drift between
 * update releases; the bridge method that a hook point needs must exist, or the JDK is taken as unknown.
 *
 * @param anchors the names, in different JDKs, of the call ({@code Owner.method}) or the method to look for
 * @param bridgeMethod null if it has the name of the call
 * @param context what is passed besides the arguments: fields of the class, {@link #THIS} or {@link #ORIGINAL}
 * @param isOptional a JDK may lack it, since it only improves a message, saves time, or hooks what some JDKs never do
 */
record HookPoint(
        Kind kind, List<String> anchors, @Nullable String bridgeMethod, List<Context> context, boolean isOptional) {
    static final Context THIS = new Context("this", "");
    /** A method handle for the replaced call, for a call that the bridge can't name or may not make. */
    static final Context ORIGINAL = new Context("original", "Ljava/lang/invoke/MethodHandle;");

    static final Context ALIGNMENT = new Context("alignment", "I");
    static final Context FD = new Context("fd", "Ljava/io/FileDescriptor;");
    static final Context EPFD = new Context("epfd", "I");

    static final Context WRITE_LOCK = new Context("writeLock", "Ljava/util/concurrent/locks/ReentrantLock;");
    static final Context STATE = new Context("state", "I");

    enum Kind {
        /** The bridge is called instead, with the context last. */
        REPLACE_CALL,
        /** The bridge is called with the context alone, before the call. */
        BEFORE_CALL,
        /** The bridge is called with the context alone, after the call. */
        AFTER_CALL,
        /** The bridge is called with the context alone, as the method returns. */
        AT_RETURN,
        /** The bridge is called with what the method throws and the context, and returns what to throw instead. */
        AT_THROW,
        /** The bridge is called with the context and the method's arguments, and may give the result. */
        AHEAD_OF_METHOD
    }

    HookPoint(Kind kind, List<String> anchors, @Nullable String bridgeMethod, List<Context> context) {
        this(kind, anchors, bridgeMethod, context, false);
    }

    HookPoint optional() {
        return new HookPoint(kind, anchors, bridgeMethod, context, true);
    }

    record Context(String field, String descriptor) {}

    /** Names a call to a class of {@link HookPoints#PACKAGE}. */
    static String anchorOf(String owner, String method) {
        return owner.substring(HookPoints.PACKAGE.length()) + "." + method;
    }

    static HookPoint replace(String call, Context... context) {
        return new HookPoint(Kind.REPLACE_CALL, List.of(call), null, List.of(context));
    }

    static HookPoint of(Kind kind, String bridgeMethod, @Nullable Context context, String... anchors) {
        return new HookPoint(kind, List.of(anchors), bridgeMethod, context == null ? List.of() : List.of(context));
    }

    /** The method is named with its descriptor. */
    static HookPoint aheadOf(String method, String bridgeMethod, Context... context) {
        return new HookPoint(Kind.AHEAD_OF_METHOD, List.of(method), bridgeMethod, List.of(context));
    }
}
