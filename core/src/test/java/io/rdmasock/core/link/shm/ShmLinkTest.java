package io.rdmasock.core.link.shm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.ChildJvm;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Link;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Isolated, because it counts the process's internal errors and relies on which segment is used next. */
@Isolated
class ShmLinkTest {
    private final ShmPair.Outcome accepted = new ShmPair.Outcome();

    @Test
    void evenTheFirstUseOfALinkAllocatesNothing() throws Exception {
        Process jvm = new ProcessBuilder(ChildJvm.command(FirstUse.class.getName()))
                .redirectErrorStream(true)
                .start();
        assertThat(new String(jvm.getInputStream().readAllBytes(), UTF_8).lines())
                .endsWith("worked true", "frames 0", "rendezvous 0", "descriptors 0", "discard 0", "close 0");
    }

    @Test
    void closingALinkAgainLeavesItsSuccessorAlone() throws Exception {
        Link[] closed;
        try (ShmPair pair = new ShmPair(accepted::accept)) {
            closed = new Link[] {pair.dial().link(), accepted.link()};
            for (Link link : closed) {
                assertThat(requireNonNull(link.rendezvous()).grant()).isNotNull();
                link.close();
                link.close();
            }
            assertThat(pair.quota.used()).isZero();
        }
        ShmPair.Outcome next = new ShmPair.Outcome();
        try (ShmPair pair = new ShmPair(next::accept)) {
            Link connector = pair.dial().link();
            for (Link link : closed) {
                link.close();
            }
            assertCarriesAFrameAndClose(connector, next.link());
        }
    }

    @Test
    void theFramesOfABatchArriveTogether() throws Exception {
        try (ShmPair pair = new ShmPair(accepted::accept)) {
            Link sender = pair.dial().link();
            Link receiver = accepted.link();
            sender.frames().beginBatch();
            sender.frames().endBatch();
            sender.frames().beginBatch();
            for (int slot = 0; slot < 3; slot++) {
                sender.frames().send(slot, 1);
                assertThat(receiver.frames().poll()).isEqualTo(FrameQueue.NO_FRAME);
            }
            sender.frames().endBatch();

            for (int slot = 0; slot < 3; slot++) {
                assertThat(receiver.frames().poll()).isNotEqualTo(FrameQueue.NO_FRAME);
            }
            assertThat(receiver.frames().poll()).isEqualTo(FrameQueue.NO_FRAME);
            sender.close();
            receiver.close();
        }
    }

    @Test
    void anErrorBeforeTheAnswerIsARefusal() throws Exception {
        long errors = InternalErrors.count();
        try (ShmPair pair = new ShmPair(request -> {
            throw new OutOfMemoryError("injected");
        })) {
            assertThatThrownBy(pair.dial()::link).hasMessageContaining(Reason.INTERNAL_ERROR.text());
        }
        assertThat(InternalErrors.count()).isEqualTo(errors + 1);
    }

    @Test
    void anErrorOrARefusalAfterTheAnswerLeavesTheLinkWorking() throws Exception {
        long errors = InternalErrors.count();
        try (ShmPair pair = new ShmPair(request -> {
            accepted.accept(request);
            request.refuse(Reason.CLOSED);
            throw new OutOfMemoryError("injected");
        })) {
            Link connector = pair.dial().link();
            assertThat(ShmPair.onReactor(InternalErrors::count)).isEqualTo(errors + 1);
            assertCarriesAFrameAndClose(connector, accepted.link());
        }
    }

    private static void assertCarriesAFrameAndClose(Link sender, Link receiver) {
        receiver.notifier().arm();
        sender.frames().send(0, 1);
        assertThat(receiver.frames().poll()).isNotEqualTo(FrameQueue.NO_FRAME);
        for (Link link : new Link[] {sender, receiver}) {
            // The second call would see the end of a socket that had been closed after a last byte.
            link.notifier().clear();
            link.notifier().clear();
            assertThat(link.notifier().failure()).isNull();
        }
        sender.close();
        receiver.close();
    }
}
