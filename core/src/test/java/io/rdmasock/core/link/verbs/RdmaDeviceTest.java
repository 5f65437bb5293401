package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_EVENT_CQ_ERR;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_EVENT_QP_ACCESS_ERR;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_EVENT_QP_FATAL;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_EVENT_QP_REQ_ERR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvAsyncEvent;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.wire.LinkRefusedException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RdmaDeviceTest extends OnSoftDevice {
    private static final int MAX_WORK_REQUESTS = 32768;
    private static final int MAX_COMPLETIONS = 1 << 22;

    private final Owner first = new Owner(1, new ArrayList<>());
    private final Owner second = new Owner(2, new ArrayList<>());
    private RdmaDevice device;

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

    @BeforeEach
    void open() throws Exception {
        device = Await.on(reactor, () -> {
            RdmaDevice made = new RdmaDevice(spy.ibv, reactor, openDevice());
            made.retain();
            made.add(first);
            made.add(second);
            return made;
        });
    }

    @AfterEach
    void close() throws Exception {
        Await.on(reactor, device::release);
        spy.ibv.ibv_close_device(device.context);
    }

    /** Returns once the reactor has acknowledged the setting's event and acted on it. */
    private void raiseBy(String setting) throws Exception {
        long before = spy.count("ibv_ack_async_event");
        shell("softnic " + setting);
        Await.until("the event is acknowledged", () -> spy.count("ibv_ack_async_event") > before);
        Await.on(reactor, () -> true);
    }

    @ParameterizedTest
    @ValueSource(ints = {IBV_EVENT_QP_FATAL, IBV_EVENT_QP_REQ_ERR, IBV_EVENT_QP_ACCESS_ERR, IBV_EVENT_CQ_ERR})
    void aQueuesErrorFailsOnlyItsLink(int type) throws Exception {
        // The device reports a queue's error only for a mistake, so its port's event is turned into one.
        spy.intercept("ibv_get_async_event", (arguments, real) -> {
            Object result = real.call();
            Memory.view((long) arguments[1], IbvAsyncEvent.SIZE)
                    .putInt(IbvAsyncEvent.EVENT_TYPE, type)
                    .putLong(IbvAsyncEvent.ELEMENT, second.queue());
            return result;
        });
        raiseBy("down=1");
        assertThat(first.failures()).isEmpty();
        assertThat(second.failures())
                .containsExactly(
                        new FallbackCause(Reason.LINK_FAILED, "soft0 reported: " + spy.ibv.ibv_event_type_str(type)));
    }

    @Test
    void aFatalDeviceErrorFailsEveryLinkEvenWithAFullHeap() throws Exception {
        spy.throwOutOfMemoryIn("ibv_event_type_str");
        raiseBy("removed=1");
        assertThat(first.failures()).containsExactly(FallbackCause.of(Reason.LINK_FAILED));
        assertThat(second.failures()).isEqualTo(first.failures());
    }

    @Test
    void aPortThatGoesDownFailsOnlyItsLinks() throws Exception {
        raiseBy("down=1");
        raiseBy("down=0");
        assertThat(first.failures()).hasSize(1);
        assertThat(second.failures()).isEmpty();
    }

    @Test
    void queuesBeyondTheDevicesLimitsAreRefused() throws LinkRefusedException {
        device.checkDepths(MAX_WORK_REQUESTS, MAX_COMPLETIONS);
        assertThatThrownBy(() -> device.checkDepths(MAX_WORK_REQUESTS + 1, 1))
                .hasMessageContaining("32769 work requests")
                .hasMessageContaining("soft0 allows 32768 and 4194304");
        assertThatThrownBy(() -> device.checkDepths(1, MAX_COMPLETIONS + 1))
                .hasMessageContaining("4194305 completions");
    }
}
