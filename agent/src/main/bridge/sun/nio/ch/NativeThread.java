package sun.nio.ch;

/**
 * Stands in for the JDK's class while the bridge is compiled, and is not in the jar. No JDK has all of these methods, and
 * a JVM links only the calls that are reached.
 */
final class NativeThread {
    private NativeThread() {}

    // Up to JDK 26.

    static native long current();

    static native void signal(long handle);

    // From JDK 27 on.

    static native Thread threadToSignal();

    static native void signal(Thread thread);
}
