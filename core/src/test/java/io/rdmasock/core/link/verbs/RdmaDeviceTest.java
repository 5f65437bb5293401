package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_EVENT_CQ_ERR;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_EVENT_DEVICE_FATAL;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_EVENT_PORT_ERR;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_EVENT_QP_ACCESS_ERR;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_EVENT_QP_FATAL;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_EVENT_QP_REQ_ERR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.LinkRefusedException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RdmaDeviceTest {
    private static final int PORT_ACTIVE = 9;

    private final FakeDevice fake = new FakeDevice();
    private final Owner first = new Owner(1, new ArrayList<>());
    private final Owner second = new Owner(2, new ArrayList<>());
    private final RdmaDevice device = FakeDevice.onReactor(() -> {
        RdmaDevice made = new RdmaDevice(fake.ibv, FakeDevice.REACTOR, fake.context.address());
        made.retain();
        made.add(first);
        made.add(second);
        return made;
    });

    private record Owner(long queue, List<FallbackCause> failures) implements RdmaDevice.QueueOwner {
        @Override
        public boolean owns(long address) {
            return address == queue;
        }

        @Override
        public int port() {
            return (int) queue;
        }

        @Override
        public void fail(FallbackCause why) {
            failures.add(why);
        }
    }

    RdmaDeviceTest() throws Exception {}

    @AfterEach
    void close() throws Exception {
        FakeDevice.onReactor(device::release);
        fake.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {IBV_EVENT_QP_FATAL, IBV_EVENT_QP_REQ_ERR, IBV_EVENT_QP_ACCESS_ERR, IBV_EVENT_CQ_ERR})
    void aQueuesErrorFailsOnlyItsLink(int type) throws Exception {
        fake.raise(type, second.queue());
        assertThat(first.failures()).isEmpty();
        assertThat(second.failures())
                .containsExactly(new FallbackCause(Reason.LINK_FAILED, "fake0 reported: event " + type));
    }

    @Test
    void aFatalDeviceErrorFailsEveryLinkEvenWithAFullHeap() throws Exception {
        fake.failing = "ibv_event_type_str";
        fake.raise(IBV_EVENT_DEVICE_FATAL, 0);
        assertThat(first.failures()).containsExactly(FallbackCause.of(Reason.LINK_FAILED));
        assertThat(second.failures()).isEqualTo(first.failures());
    }

    @Test
    void aPortThatGoesDownFailsOnlyItsLinks() throws Exception {
        fake.raise(PORT_ACTIVE, first.port());
        fake.raise(IBV_EVENT_PORT_ERR, second.port());
        assertThat(first.failures()).isEmpty();
        assertThat(second.failures()).hasSize(1);
    }

    @Test
    void queuesBeyondTheDevicesLimitsAreRefused() throws LinkRefusedException {
        device.checkDepths(FakeDevice.MAX_WORK_REQUESTS, FakeDevice.MAX_COMPLETIONS);
        assertThatThrownBy(() -> device.checkDepths(FakeDevice.MAX_WORK_REQUESTS + 1, 1))
                .hasMessageContaining("129 work requests")
                .hasMessageContaining("fake0 allows 128 and 256");
        assertThatThrownBy(() -> device.checkDepths(1, FakeDevice.MAX_COMPLETIONS + 1))
                .hasMessageContaining("257 completions");
    }
}
