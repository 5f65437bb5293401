package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The checks of the software device's tests, on the kernel's Soft-RoCE. Only the first two run outside "full". */
class LabSoftRoceIT extends InLab {
    private static final long BYTES = 100_000_000;

    @Test
    void pingPongGoesBySendAndBulkByRdmaWrite() throws IOException {
        VerbsExchangeIT.exchange(fabric, jvm(Jdk.CURRENT, Jvm.REQUIRED), Api.SOCKET, BYTES);
    }

    @Test
    void aStreamOutlivesCutsAndItsDevice() throws IOException {
        VerbsFailureIT.cutAndRemove(fabric);
        lab.second.addDevice("rxe", 0);
    }

    @Tag("full")
    @ParameterizedTest
    @EnumSource(names = {"CHANNEL", "SELECTOR"})
    void channelsExchangeBytesToo(Api api) throws IOException {
        Jdk jdk = api == Api.SELECTOR ? Jdk.newest() : Jdk.CURRENT;
        VerbsExchangeIT.exchange(fabric, jvm(jdk, Jvm.REQUIRED), api, BYTES);
    }

    @Tag("full")
    @Test
    void twoThousandConnectionsShareAFewQueuePairsAndSurviveACut() throws IOException {
        VerbsSharedLinksIT.shareAndCut(fabric);
    }

    @Tag("full")
    @Test
    void aReusedBufferIsRegisteredOnceAndSurvivesAnInterruptAndACut() throws IOException {
        VerbsZeroCopyIT.interruptAndCut(fabric);
    }

    @Tag("full")
    @Test
    void theAgentKeepsWithinTheKernelsCountOfLockedMemory() throws IOException {
        VerbsLimitsIT.flood(fabric, jvm(Jdk.CURRENT, Jvm.EVERYTHING), 8 << 10);
    }

    @Tag("full")
    @Test
    void aWildcardListenerTakesLinksAtEveryAddressWithASmallMtuAndBindv6only() throws IOException {
        String change = "ip link set eth0 mtu %d; ip address %s 192.0.2.1%d/24 dev eth0;"
                + " ip address %2$s 2001:db8::%3$d/64 dev eth0 nodad; echo %4$d >/proc/sys/net/ipv6/bindv6only";
        lab.first.shell(change.formatted(1500, "add", 1, 1));
        lab.second.shell(change.formatted(1500, "add", 2, 0));
        try {
            VerbsLimitsIT.linkAtEachAddress(fabric, "192.0.2.1", "192.0.2.11", "2001:db8::1");
        } finally {
            lab.first.shell(change.formatted(9000, "del", 1, 0));
            lab.second.shell(change.formatted(9000, "del", 2, 0));
        }
    }
}
