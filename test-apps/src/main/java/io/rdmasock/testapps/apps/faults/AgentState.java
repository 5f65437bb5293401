package io.rdmasock.testapps.apps.faults;

import java.io.File;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.ObjectName;

/** What an operator can see of the agent in this JVM. Without the agent, all its counts are zero. */
public final class AgentState {
    /** Longer than the agent's set-up time-out of 15 s, and than any stall of a loaded machine. */
    public static final Duration HANG = Duration.ofSeconds(Long.getLong("hangSeconds", 30));

    private static final boolean PRESENT = System.getProperty("rdmasock.report") != null;

    private AgentState() {}

    static boolean isPresent() {
        return PRESENT;
    }

    static boolean isReactorAlive() {
        return Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().equals(Faults.REACTOR));
    }

    static long linkBytes() throws InterruptedException {
        return count("ShmSent") + count("ShmReceived") + count("RdmaSent") + count("RdmaReceived");
    }

    static int descriptors() {
        return Objects.requireNonNull(new File("/proc/self/fd").list()).length;
    }

    /** An attribute of the agent's bean, which appears shortly after the bean server is first used. */
    public static long count(String attribute) throws InterruptedException {
        if (!PRESENT) {
            return 0;
        }
        try {
            ObjectName name = new ObjectName("io.rdmasock:type=Agent");
            if (!eventually(() -> ManagementFactory.getPlatformMBeanServer().isRegistered(name))) {
                throw new InstanceNotFoundException(name.toString());
            }
            return ((Number) ManagementFactory.getPlatformMBeanServer().getAttribute(name, attribute)).longValue();
        } catch (JMException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns false if the condition does not come to hold within {@link #HANG}. */
    static boolean eventually(BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > HANG.toNanos()) {
                return false;
            }
            Thread.sleep(1);
        }
        return true;
    }
}
