package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.LocalHost;
import io.rdmasock.testapps.harness.Project;
import java.nio.file.Path;
import java.util.Optional;

/** The ways in which the benchmark runs a program on one host. */
final class Contenders {
    static final String OURS = "rdma-sock";
    static final String TCP = "JDK TCP";
    static final String VIRTUAL = "-Dvirtual=true";
    static final Jvm PLAIN = Jvm.plain(Jdk.CURRENT);

    final LocalHost host;
    final Jvm agent;

    /** With the agent. A run fails unless shared memory carried its bytes. */
    final Programs shm;

    /** As {@link #shm}, for work that earlier releases leave on TCP. Another build's run is valid without a link. */
    final Programs shmInThisBuild;

    /** With the agent, for work that may rightly stay on TCP. */
    final Programs selected;

    /** With the agent, and rules that match nothing. */
    final Programs unselected;

    final Programs tcp;

    Contenders(LocalHost host, Path agentJar) {
        this.host = host;
        agent = Jvm.withAgent(Jdk.CURRENT, Jvm.EVERYTHING).usingAgentJar(agentJar);
        shm = onShm(agent).paced(5000, 100);
        selected = Programs.onTcp(host, agent, agent);
        shmInThisBuild = agentJar.equals(Project.AGENT) ? shm : selected;
        Jvm noRuleMatches = Jvm.withAgent(Jdk.CURRENT, "connect * 1\nbind * 1").usingAgentJar(agentJar);
        unselected = Programs.onTcp(host, noRuleMatches, noRuleMatches);
        tcp = Programs.onTcp(host, PLAIN, PLAIN);
    }

    /** A run fails unless shared memory carried its bytes. */
    Programs onShm(Jvm jvm) {
        return Programs.linked(host, host, jvm, "shm");
    }

    static Optional<Jdk> withVirtualThreads() {
        if (!Jdk.newest().hasVirtualThreads()) {
            System.err.println("virtual threads are left out: TEST_JDKS names no JDK that has them");
        }
        return Optional.of(Jdk.newest()).filter(Jdk::hasVirtualThreads);
    }

    /** The programs for Netty, Kafka, HDFS and Aeron are built only with the "products" profile. */
    static Optional<Class<?>> product(String name) {
        try {
            return Optional.of(Class.forName(
                    Latency.class.getPackageName() + ".products." + name, false, Latency.class.getClassLoader()));
        } catch (ClassNotFoundException e) {
            System.err.println(name + " is left out: the build had no -Pproducts");
            return Optional.empty();
        }
    }
}
