package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A stateful firewall, which drops the packets of a connection that it has forgotten. */
class FirewallIT extends OnHost {
    private static final Duration FORGETS_AFTER = Duration.ofSeconds(9);

    @Test
    void aBusyLinksConnectionIsNotForgotten() throws IOException, InterruptedException {
        assumeTrue(host.isIsolated(), "needs a network namespace");
        host.shell("""
                PATH=$PATH:/usr/sbin nft 'table inet firewall {
                  chain in { type filter hook input priority 0; policy drop; ct state established accept; tcp flags syn accept; }
                }'
                cd /proc/sys/net/netfilter
                echo 0 >nf_conntrack_tcp_loose
                echo %d >nf_conntrack_tcp_timeout_established
                """.formatted(FORGETS_AFTER.toSeconds()));
        Flow flow = Flow.start(host, Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED), "pauseMillis=50");
        flow.goesOn(1 << 20);
        long before = host.loopbackBytes();
        Thread.sleep(FORGETS_AFTER.plusSeconds(2).toMillis());
        flow.goesOn(1 << 20);
        assertThat(host.loopbackBytes() - before).as("the bytes on TCP").isLessThan(10_000);

        flow.endsIntact();
    }
}
