package io.rdmasock.core.setup;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.Reason;
import io.rdmasock.core.metrics.Traffic;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class OfferPolicyTest {
    private static final long LINK = 128 * LinkCost.CALL;

    private final EndpointHistory history = new EndpointHistory();

    private SharingPolicy.Mode sharing = SharingPolicy.Mode.NEVER;

    private OfferPolicy newPolicy() {
        return new OfferPolicy(history, LINK, new SharingPolicy(sharing, history));
    }

    private static int callsUntilOffer(OfferPolicy policy) {
        int calls = 1;
        while (!policy.carried(64)) {
            calls++;
        }
        return calls;
    }

    private int callsUntilOffer() {
        return callsUntilOffer(newPolicy());
    }

    private void runConnections(int count, int callsOnTcp, int callsOnLink) {
        for (int i = 0; i < count; i++) {
            OfferPolicy policy = newPolicy();
            for (int call = 0; call < callsOnTcp; call++) {
                policy.carried(64);
            }
            Traffic traffic = new Traffic();
            traffic.calls = callsOnLink;
            policy.linkEnded(Reason.CLOSED, traffic);
            policy.closed();
        }
    }

    @Test
    void theServersLatestConnectionsDecideHowSoonALinkIsOffered() {
        assertThat(callsUntilOffer()).isEqualTo(8);
        runConnections(3, 8, 52);
        assertThat(callsUntilOffer()).isEqualTo(12 * 128);
        runConnections(6, 8, 300);
        assertThat(callsUntilOffer()).isEqualTo(8);
    }

    @Test
    void connectionsThatAreTooShortForALinkMayRepayASublink() {
        sharing = SharingPolicy.Mode.AUTO;
        runConnections(8, 8, 135);
        assertThat(callsUntilOffer()).isEqualTo(8);
        runConnections(3, 8, 125);
        assertThat(callsUntilOffer()).isEqualTo(12 * LinkCost.SUBLINK / LinkCost.CALL);
    }

    @Test
    void connectionsThatCarriedNothingAreNotCounted() {
        runConnections(8, 0, 0);
        assertThat(callsUntilOffer()).isEqualTo(8);
    }

    @Test
    void eachLinkThatServedWorseThanTcpDelaysTheNext() {
        OfferPolicy policy = newPolicy();
        policy.linkEnded(Reason.SLOW_READER, new Traffic());
        assertThat(callsUntilOffer(policy)).isEqualTo(12 * 128);
        policy.linkEnded(Reason.SLOW_READER, new Traffic());
        assertThat(callsUntilOffer(policy)).isEqualTo(8 * 12 * 128);
    }

    @Test
    void aYoungJvmLoadsTheCodeForBusyTrafficOnly() {
        LoadTrigger trigger = new LoadTrigger();
        long now = 0;
        for (; now < TimeUnit.SECONDS.toNanos(3); now += 500_000) {
            assertThat(trigger.count(1024, now)).isFalse();
        }
        assertThat(trigger.count(64 << 20, now)).isTrue();
        assertThat(new LoadTrigger().count(1, TimeUnit.SECONDS.toNanos(5))).isTrue();
    }
}
