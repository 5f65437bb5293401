package io.rdmasock.core.setup;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.metrics.Traffic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharingPolicyTest {
    private final EndpointHistory history = new EndpointHistory();
    private final SharingPolicy policy = new SharingPolicy(SharingPolicy.Mode.AUTO, history);
    private final Traffic traffic = new Traffic();

    private boolean shares() {
        return policy.choosesSublink(LinkKind.SHM, true, 0);
    }

    private Reason period(boolean isSublink, long calls, long bytes, boolean hasRoom) {
        traffic.calls += calls;
        traffic.eagerSent += bytes;
        return policy.review(traffic, 1, isSublink, hasRoom, 0);
    }

    @ParameterizedTest
    @CsvSource({"SHM,64", "RDMA,4"})
    void theFirstConnectionsToAServerGetTheirOwnLinks(LinkKind kind, int own) {
        int count = 0;
        while (!new SharingPolicy(SharingPolicy.Mode.AUTO, history).choosesSublink(kind, true, 0)) {
            count++;
        }
        assertThat(count).isEqualTo(own);
    }

    @Test
    void connectionsThatFollowEachOtherQuicklyShareALink() {
        for (int i = 0; i < 4; i++) {
            assertThat(policy.choosesSublink(LinkKind.RDMA, true, 0)).isFalse();
            policy.linkEnded(0);
        }
        assertThat(policy.choosesSublink(LinkKind.RDMA, true, 0)).isTrue();
        assertThat(policy.choosesSublink(LinkKind.RDMA, true, 2_000_000_000)).isFalse();
    }

    @Test
    void aNewConnectionJoinsAnOpenSharedLinkUnlessItsWritesAreLarge() {
        history.hasSharedLink = true;
        assertThat(shares()).isTrue();
        policy.noteLargeCall();
        assertThat(shares()).isFalse();
    }

    @Test
    void aHotConnectionGetsItsOwnLinkAndGivesItUpWhenItCools() {
        history.hasSharedLink = true;
        assertThat(shares()).isTrue();
        assertThat(period(true, 1000, 64_000, true)).isNull();
        assertThat(period(true, 6000, 64_000, false)).isNull();
        assertThat(period(true, 6000, 64_000, true)).isEqualTo(Reason.TO_OWN_LINK);
        assertThat(shares()).isFalse();
        traffic.calls = 0;
        traffic.eagerSent = 0;
        assertThat(period(false, 1000, 64_000, true)).isNull();
        for (int i = 0; i < 7; i++) {
            assertThat(period(false, 10, 640, true)).isNull();
        }
        assertThat(period(false, 10, 640, true)).isEqualTo(Reason.TO_SHARED_LINK);
        assertThat(shares()).isTrue();
        assertThat(history.recentOwnLinks(0)).isZero();
    }

    @Test
    void aConnectionThatIsRefusedItsOwnLinkAsksForASublinkOnce() {
        assertThat(shares()).isFalse();
        assertThat(policy.refused(Reason.MAX_LINKS, 0)).isTrue();
        assertThat(shares()).isTrue();
        assertThat(policy.refused(Reason.MAX_LINKS, 0)).isFalse();
    }

    @Test
    void aConnectionWhoseReaderMostlySleepsGetsNoSublinkAgain() {
        history.hasSharedLink = true;
        policy.avoidSublinks();
        assertThat(shares()).isFalse();
        assertThat(policy.refused(Reason.MAX_LINKS, 0)).isFalse();
    }

    @Test
    void aServerThatDoesNotShareIsNotAskedAgainAtOnce() {
        history.hasSharedLink = true;
        history.sharingWasDeclined();
        assertThat(shares()).isFalse();
    }
}
