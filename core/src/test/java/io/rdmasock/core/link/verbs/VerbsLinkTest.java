package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_CONNECT_ERROR;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ESTABLISHED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmEvent;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.link.QueuePair;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.link.ZeroCopyWriter;
import io.rdmasock.core.wire.LinkRefusedException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A link never deregisters memory that a running queue pair may still use. */
class VerbsLinkTest extends WithTransport {
    private static final List<String> STEPS = List.of("ibv_modify_qp", "rdma_disconnect", "ibv_dereg_mr");

    private void assertStoppedFirstBy(String function) {
        assertThat(spy.calls).filteredOn(STEPS::contains).startsWith(function).contains("ibv_dereg_mr");
    }

    @Test
    void aHandshakeThatFailsLateStopsItsQueuePair() throws Exception {
        editEvents(event -> {
            if (event.getInt(RdmaCmEvent.EVENT) == RDMA_CM_EVENT_ESTABLISHED) {
                event.putInt(RdmaCmEvent.EVENT, RDMA_CM_EVENT_CONNECT_ERROR);
            }
        });
        assertThatThrownBy(() -> dial("")).hasCauseInstanceOf(LinkRefusedException.class);
        Await.until("the memory is free", () -> pinned.used() == 0);
        assertStoppedFirstBy("ibv_modify_qp");
    }

    @Test
    void soDoesALinkThatGivesItsMemoryUpEarly() throws Exception {
        VerbsLink link = (VerbsLink) dial("");
        assertThat(link.freeBuffers()).isTrue();
        assertStoppedFirstBy("rdma_disconnect");
        link.frames().fetch();
        assertThat(link.notifier().failure().detail()).containsIgnoringCase("flush");
    }

    @Test
    void soDoesALinkThatClosesDuringAWriteFromTheApplicationsBuffer() throws Exception {
        QueuePair link = dial("");
        ZeroCopyWriter writer = link.rendezvous().zeroCopy();
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
        writer.select(buffer);
        writer.select(buffer);
        writer.post(0, buffer.capacity(), 0);
        link.close();
        assertStoppedFirstBy("ibv_modify_qp");
    }

    @Test
    void buffersLeaveRoomForSixLinksUnderDebiansLimit() throws Exception {
        start("", 6 << 20);
        List<Integer> granted = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            RendezvousWriter writer = dial("").rendezvous();
            granted.add(writer.grant(writer.affordsWholeBuffer()).memory().capacity() >> 10);
        }

        assertThat(granted).containsExactly(1024, 1024, 128, 128, 128, 128);
    }

    @Test
    void anOrdinaryCloseOnlyDisconnects() throws Exception {
        dial("").close();
        Await.until("the memory is free", () -> pinned.used() == 0);
        assertStoppedFirstBy("rdma_disconnect");
        assertThat(spy.calls).doesNotContain("ibv_modify_qp");
    }
}
