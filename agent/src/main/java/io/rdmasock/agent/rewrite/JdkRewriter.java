package io.rdmasock.agent.rewrite;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites the JDK's socket classes. Safe for any thread.
 *
 * <p>On a JDK that the agent was tested with, most classes are rewritten only when they are loaded, which most programs
 * never do for most of them. No link is made before {@link #rewriteAll} has succeeded,
 * unless the program has only Sockets, which need none of those classes.
 */
public final class JdkRewriter implements ClassFileTransformer {
    private static final Set<Integer> TESTED_JDKS = Set.of(17, 21, 25);

    /** Nearly every program loads this class, and it shows early whether the JDK is as expected. */
    private static final String SOCKET = "NioSocketImpl";

    /** Each of the other classes has one of these supertypes, or is nested in one that has. */
    private static final Set<String> SUPERTYPES = Set.of(
            "java/nio/channels/Channel",
            "java/nio/channels/Selector",
            "java/nio/channels/AsynchronousChannelGroup",
            "java/nio/channels/spi/SelectorProvider");

    /** The exception is the poller of virtual threads, which the first of those threads to do I/O loads. */
    private static final String POLLER = "EPollPoller";

    private final Instrumentation instrumentation;
    private final Map<String, List<HookPoint>> hookPoints;
    private final Set<String> bridgeMethods;

    /** By class: what was wrong with it, or an empty string if it was rewritten. */
    private final Map<String, String> outcomes = new ConcurrentHashMap<>();

    private final Set<String> supertypesSeenLoading = ConcurrentHashMap.newKeySet();

    private final Set<Class<?>> retransformed = ConcurrentHashMap.newKeySet();

    private JdkRewriter(
            Instrumentation instrumentation, Map<String, List<HookPoint>> hookPoints, Set<String> bridgeMethods) {
        this.instrumentation = instrumentation;
        this.hookPoints = hookPoints;
        this.bridgeMethods = bridgeMethods;
    }

    /**
     * Once this returns, the hook points call the bridge, which passes everything on until hooks are activated.
     *
     * @param canSignalThreads may use the bridge, which is defined by the time it is asked
     */
    public static JdkRewriter install(Instrumentation instrumentation, BooleanSupplier canSignalThreads)
            throws UnknownJdk, IOException, ReflectiveOperationException {
        Set<String> bridgeMethods = Bridge.define(instrumentation);
        int feature = Runtime.version().feature();
        JdkRewriter rewriter = new JdkRewriter(instrumentation, HookPoints.forJdk(feature), bridgeMethods);
        instrumentation.addTransformer(rewriter);
        try {
            if (TESTED_JDKS.contains(feature) && rewriter.noneIsLoadedYet()) {
                rewriter.rewrite(rewriter.hookPoints.containsKey(POLLER) ? Set.of(SOCKET, POLLER) : Set.of(SOCKET));
            } else if (canSignalThreads.getAsBoolean()) {
                rewriter.rewriteAll();
            } else {
                throw new UnknownJdk("NativeThread: it has no known way to signal a thread");
            }
        } catch (UnknownJdk e) {
            instrumentation.removeTransformer(rewriter);
            rewriter.retransformed.clear();
            throw e;
        }
        return rewriter;
    }

    /** Asking the JVM for its list of loaded classes would make -Xcheck:jni print a warning. */
    private boolean noneIsLoadedYet() throws UnknownJdk {
        for (String supertype : SUPERTYPES) {
            load(supertype);
        }
        return supertypesSeenLoading.size() == SUPERTYPES.size();
    }

    /** If false, every diverted socket is a Socket. */
    public boolean hasChannels() {
        return outcomes.containsKey("SocketChannelImpl") || outcomes.containsKey("UnixAsynchronousSocketChannelImpl");
    }

    /** Loads and rewrites the classes that are left, and throws unless every hook point was found. */
    public void rewriteAll() throws UnknownJdk {
        rewrite(hookPoints.keySet());
    }

    private void rewrite(Set<String> names) throws UnknownJdk {
        // Rewriting a class as it loads is far cheaper than redefining it.
        List<Class<?>> loadedBefore = new ArrayList<>();
        for (String name : names) {
            Class<?> loaded = load(HookPoints.PACKAGE + name);
            if (!outcomes.containsKey(name)) {
                loadedBefore.add(loaded);
            }
        }
        if (!loadedBefore.isEmpty()) {
            retransform(loadedBefore);
        }
        for (String name : names) {
            String fault = outcomes.getOrDefault(name, "the JVM did not offer it for rewriting");
            if (!fault.isEmpty()) {
                throw new UnknownJdk(name + ": " + fault);
            }
        }
    }

    /** Only a JVM that needs it gets a second transformer, for which it copies each class of the application again. */
    private void retransform(List<Class<?>> classes) throws UnknownJdk {
        if (retransformed.isEmpty()) {
            instrumentation.addTransformer(new Retransformer(), true);
        }
        retransformed.addAll(classes);
        try {
            instrumentation.retransformClasses(classes.toArray(new Class<?>[0]));
        } catch (UnmodifiableClassException e) {
            throw new UnknownJdk(e.toString());
        }
    }

    private boolean isRetransformed(@Nullable Class<?> redefined) {
        return redefined != null && retransformed.contains(redefined);
    }

    /**
     * Rewrites classes that were loaded before the agent. It stays installed, since the JVM asks it again when JFR or
     * another agent retransforms them. The other classes keep what was done to them as they loaded.
     */
    private final class Retransformer implements ClassFileTransformer {
        @Override
        public byte @Nullable [] transform(
                @Nullable ClassLoader loader,
                @Nullable String className,
                @Nullable Class<?> redefined,
                @Nullable ProtectionDomain domain,
                byte[] classFile) {
            return className != null && isRetransformed(redefined) ? rewrite(className, classFile) : null;
        }
    }

    private static Class<?> load(String name) throws UnknownJdk {
        try {
            return Class.forName(name.replace('/', '.'), false, null);
        } catch (ClassNotFoundException e) {
            throw new UnknownJdk(name + " is missing");
        }
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String className,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] classFile) {
        if (loader != null || className == null) {
            return null;
        }
        if (!className.startsWith(HookPoints.PACKAGE)) {
            if (SUPERTYPES.contains(className)) {
                supertypesSeenLoading.add(className);
            }
            return null;
        }
        return isRetransformed(redefined) ? null : rewrite(className, classFile);
    }

    private byte @Nullable [] rewrite(String className, byte[] classFile) {
        String name = className.substring(HookPoints.PACKAGE.length());
        List<HookPoint> inClass = hookPoints.get(name);
        if (inClass == null) {
            return null;
        }
        try {
            byte[] rewritten = ClassRewrite.apply(classFile, inClass, bridgeMethods);
            outcomes.put(name, "");
            return rewritten;
        } catch (RuntimeException e) {
            // The JVM ignores a transformer's exception, so it is recorded here.
            outcomes.put(name, e.getMessage() == null ? e.toString() : e.getMessage());
            return null;
        }
    }
}
