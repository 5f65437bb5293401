package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Project;
import io.rdmasock.testapps.harness.TestHost;
import java.nio.file.Path;
import java.util.Optional;

/** The ways in which the benchmark runs a program on one host, with links by shared memory or on the software device. */
final class Contenders {
    static final String OURS = "rdma-sock";
    static final String TCP = "JDK TCP";
    static final String VIRTUAL = "-Dvirtual=true";
    static final String BY_RDMA = "connect * * via=rdma\nbind * * via=rdma\n";
    static final Jvm PLAIN = Jvm.plain(Jdk.CURRENT);

    final TestHost host;

    /** The kind of link, as the agent's report names it. */
    final String link;

    final Jvm agent;

    /** With the agent. A run fails unless a link carried its bytes. */
    final Programs linked;

    /** As {@link #linked}, for work that earlier releases leave on TCP. Another build's run is valid without a link. */
    final Programs linkedInThisBuild;

    /** With the agent, for work that may rightly stay on TCP. */
    final Programs selected;

    /** With the agent, and rules that match nothing. */
    final Programs unselected;

    final Programs tcp;

    private final Path agentJar;

    Contenders(TestHost host, Path agentJar) {
        this.host = host;
        link = host instanceof DeviceHost ? "rdma" : "shm";
        this.agentJar = agentJar;
        agent = agentOn(Jdk.CURRENT);
        linked = onLink(agent).paced(5000, 100);
        selected = Programs.onTcp(host, agent, agent);
        linkedInThisBuild = agentJar.equals(Project.AGENT) ? linked : selected;
        Jvm noRuleMatches = Jvm.withAgent(Jdk.CURRENT, "connect * 1\nbind * 1").usingAgentJar(agentJar);
        unselected = Programs.onTcp(host, noRuleMatches, noRuleMatches);
        tcp = Programs.onTcp(host, PLAIN, PLAIN);
    }

    Jvm agentOn(Jdk jdk) {
        return Jvm.withAgent(jdk, host instanceof DeviceHost ? BY_RDMA : Jvm.EVERYTHING)
                .usingAgentJar(agentJar);
    }

    /** A run fails unless a link carried its bytes. */
    Programs onLink(Jvm jvm) {
        return Programs.linked(host, host, jvm, link);
    }

    static Optional<Jdk> withVirtualThreads() {
        if (!Jdk.newest().hasVirtualThreads()) {
            System.err.println("virtual threads are left out: TEST_JDKS names no JDK that has them");
        }
        return Optional.of(Jdk.newest()).filter(Jdk::hasVirtualThreads);
    }

    /** The programs for Netty, Kafka, HDFS, H2 and Aeron are built only with the "products" profile. */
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
