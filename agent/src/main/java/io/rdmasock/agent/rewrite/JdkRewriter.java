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
import org.jspecify.annotations.Nullable;

/** Rewrites the JDK's socket classes. It stays installed, since the JVM asks again when JFR or another agent does. */
public final class JdkRewriter implements ClassFileTransformer {
    private final Map<String, List<Site>> sites;
    private final Set<String> bridgeMethods;
    /** By class: what was wrong with it, or nothing if it was rewritten. */
    private final Map<String, String> outcomes = new ConcurrentHashMap<>();

    JdkRewriter(Map<String, List<Site>> sites, Set<String> bridgeMethods) {
        this.sites = sites;
        this.bridgeMethods = bridgeMethods;
    }

    /** Once this returns, every site calls the bridge, which passes everything on until hooks are activated. */
    public static void install(Instrumentation instrumentation)
            throws UnknownJdk, IOException, ReflectiveOperationException, UnmodifiableClassException {
        Set<String> bridgeMethods = Bridge.define(instrumentation);
        JdkRewriter rewriter = new JdkRewriter(Sites.forJdk(Runtime.version().feature()), bridgeMethods);
        instrumentation.addTransformer(rewriter, true);
        try {
            rewriter.rewriteAll(instrumentation);
        } catch (UnknownJdk e) {
            instrumentation.removeTransformer(rewriter);
            throw e;
        }
    }

    private void rewriteAll(Instrumentation instrumentation) throws UnknownJdk, UnmodifiableClassException {
        // Rewriting a class as it loads is far cheaper than redefining it.
        List<Class<?>> loadedBefore = new ArrayList<>();
        for (String name : sites.keySet()) {
            Class<?> loaded = load(name);
            if (!outcomes.containsKey(name)) {
                loadedBefore.add(loaded);
            }
        }
        instrumentation.retransformClasses(loadedBefore.toArray(new Class<?>[0]));
        for (String name : sites.keySet()) {
            String fault = outcomes.getOrDefault(name, "the JVM did not offer it for rewriting");
            if (!fault.isEmpty()) {
                throw new UnknownJdk(name + ": " + fault);
            }
        }
    }

    private static Class<?> load(String name) throws UnknownJdk {
        try {
            return Class.forName(Sites.PACKAGE.replace('/', '.') + name, false, null);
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
        if (loader != null || className == null || !className.startsWith(Sites.PACKAGE)) {
            return null;
        }
        String name = className.substring(Sites.PACKAGE.length());
        List<Site> inClass = sites.get(name);
        if (inClass == null) {
            return null;
        }
        try {
            byte[] rewritten = ClassRewrite.apply(classFile, inClass, bridgeMethods);
            outcomes.put(name, "");
            return rewritten;
        } catch (RuntimeException e) {
            // The JVM would swallow it.
            outcomes.put(name, e.getMessage() == null ? e.toString() : e.getMessage());
            return null;
        }
    }
}
