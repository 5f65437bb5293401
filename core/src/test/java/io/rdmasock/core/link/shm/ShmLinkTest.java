package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.LibcConstants;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.ChildJvm;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.ScriptedThread;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.link.ByteQueue;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkWaits;
import io.rdmasock.core.link.Sleeper;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Isolated, because it counts the process's internal errors and descriptors, and relies on which segment is used next. */
@Isolated
class ShmLinkTest {
    private final ShmPair.Outcome accepted = new ShmPair.Outcome();

    @Test
    void evenTheFirstUseOfALinkAllocatesNothing() throws Exception {
        Process jvm = new ProcessBuilder(ChildJvm.command(FirstUse.class.getName()))
                .redirectErrorStream(true)
                .start();
        assertThat(new String(jvm.getInputStream().readAllBytes(), UTF_8).lines())
                .endsWith("worked true", "eager 0", "rendezvous 0", "descriptors 0", "discard 0", "close 0");
    }

    @Test
    void closingALinkAgainLeavesItsSuccessorAlone() throws Exception {
        ShmEnd closed = ShmEnd.open(ShmEnd.HOUR_NANOS);
        closed.closeBothEnds();
        ShmEnd next = ShmEnd.open(ShmEnd.HOUR_NANOS);

        for (ShmEnd end : List.of(closed, closed.peer)) {
            end.stream.close();
            assertThat(ShmPair.onReactor(end.driver::closeChannel)).isTrue();
        }

        assertCarriesAByteAndClose(next);
    }

    @Test
    void theBytesOfAPeerThatHasLetGoStayReadableAndItsQuotaIsFree() throws Exception {
        ShmEnd end = ShmEnd.open(ShmEnd.HOUR_NANOS);
        ByteBuffer bytes = ByteBuffer.allocate(1 << 20);
        new Random(1).nextBytes(bytes.array());
        ByteQueue source = new ByteQueue(SharedRuntime.ENVIRONMENT);
        source.takeFrom(bytes, 0, bytes.capacity());
        end.peer.stream.limitWindow(bytes.capacity());
        assertThat(end.peer.stream.write(source)).isEqualTo(bytes.capacity());
        assertThat(end.peer.blocks.used()).isPositive();

        end.peer.close();

        assertThat(end.peer.blocks.used()).isZero();
        assertThat(end.ended.get(Await.HANG_MILLIS, MILLISECONDS)).isEqualTo(Reason.LINK_FAILED);
        ByteBuffer received = ByteBuffer.allocate(bytes.capacity());
        end.stream.poll();
        end.stream.read(received);
        assertThat(received.flip().mismatch(bytes)).isEqualTo(-1);
        end.close();
    }

    @Test
    void theOwnerHearsOfAPeerThatHangsUpWithoutClosingItsStream() throws Exception {
        ShmEnd end = ShmEnd.open(ShmEnd.HOUR_NANOS);
        CountDownLatch news = new CountDownLatch(1);
        end.stream.onNews(news::countDown);

        LibC.C.shutdown(((ShmChannel) end.peer.stream.link.channel).socket.fd(), LibcConstants.SHUT_WR);

        Await.until("the owner hears", () -> news.getCount() == 0 && end.stream.failure() != null);

        end.closeBothEnds();
    }

    /** Even with an idle time-out of zero, the link waits for its first join. */
    @Test
    void aPeerThatWithholdsItsCloseDoesNotKeepTheLinkOpen() throws Exception {
        ShmEnd end = ShmEnd.open(0);

        end.stream.close();

        assertThat(end.ended.get(Await.HANG_MILLIS, MILLISECONDS)).isEqualTo(Reason.IDLE);
        end.closeBothEnds();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSleeperIsWokenByThePeersWriteOrByItsOwnProcess(boolean byPeer) throws Exception {
        ShmEnd end = ShmEnd.open(ShmEnd.HOUR_NANOS);
        Sleeper sleeper = new Sleeper(POLLIN);
        ScriptedThread<Boolean> reader = new ScriptedThread<>(() -> {
            end.stream.arm(POLLIN, LinkStream.NO_BELL, true);
            sleeper.begin(end.stream);
            end.driver.sleep(sleeper, end.stream, -1);
            return end.stream.hasBytes();
        });
        Await.until("the reader sleeps", () -> reader.isBlockedIn(ShmDriver.class, "sleep"));

        if (byPeer) {
            end.peer.writeByte();
        } else {
            sleeper.wake();
        }

        assertThat(reader.result()).isEqualTo(byPeer);
        end.closeBothEnds();
    }

    /** Each later set takes the bell of the one before it. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void setsAreRungByTheirEventfdsOrThroughTheSocketAndLeaveNoDescriptor(boolean peerHasRoom) throws Exception {
        ShmEnd.open(ShmEnd.HOUR_NANOS).closeBothEnds();
        Set<String> before = descriptors();
        ShmEnd end = ShmEnd.open(ShmEnd.HOUR_NANOS);
        end.peer.bells.takeAnyway(peerHasRoom ? 0 : 1);
        AtomicInteger wakeUps = new AtomicInteger();
        end.stream.onWake(wakeUps::incrementAndGet);

        for (int round = 1; round <= 3; round++) {
            try (SetWithEventfd set = new SetWithEventfd()) {
                end.driver.addWatcher(set);
                // The reactor takes the eventfd in the turn after this one at the latest.
                ShmPair.onReactor(() -> true);
                ShmPair.onReactor(() -> true);
                end.stream.arm(POLLIN, set.watch.bell(), false);
                set.watch.beginSleep();

                end.peer.writeByte();

                if (peerHasRoom) {
                    assertThat(PeerBellsTest.isReadable(set.signalFd())).isTrue();
                } else {
                    Await.until("the reactor has signalled the set", () -> set.wasSignalled);
                    assertThat(PeerBellsTest.isReadable(set.signalFd())).isFalse();
                }
                set.watch.poll();
                assertThat(wakeUps).hasValue(round);
            }
        }
        end.closeBothEnds();

        assertThat(end.peer.bells.used()).isEqualTo(peerHasRoom ? 0 : 1);
        Await.until("the descriptors are closed", () -> before.containsAll(descriptors()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void thePeerKeepsNoEventfdOfASetThatHasClosedOrOfALinkAtRest(boolean closesSet) throws Exception {
        ShmEnd end = ShmEnd.open(ShmEnd.HOUR_NANOS);
        try (SetWithEventfd set = new SetWithEventfd()) {
            end.driver.addWatcher(set);
            Await.until("the peer has the eventfd", () -> end.peer.bells.used() == 1);

            if (closesSet) {
                set.watch.cancel();
            } else {
                end.stream.close();
            }

            Await.until("the peer has closed the eventfd", () -> end.peer.bells.used() == 0);
            assertThat(end.ended).isNotDone();
        }
        end.closeBothEnds();
    }

    /** Each has its number and its target. */
    private static Set<String> descriptors() throws IOException {
        Set<String> all = new HashSet<>();
        for (File link : new File("/proc/self/fd").listFiles()) {
            try {
                String target = Files.readSymbolicLink(link.toPath()).toString();
                if (target.matches("socket:.*|anon_inode:.eventfd.|/memfd:.*")) {
                    all.add(link.getName() + " " + target);
                }
            } catch (NoSuchFileException closedMeanwhile) {
                // The listing's own descriptor is one of these.
            }
        }
        return all;
    }

    private static final class SetWithEventfd implements LinkWaits.Watcher, AutoCloseable {
        private final EventFd eventfd = new EventFd();
        private LinkWaits.Watch watch;
        private volatile boolean wasSignalled;

        SetWithEventfd() throws NativeException {}

        @Override
        public int signalFd() {
            return eventfd.fd();
        }

        @Override
        public void signal() {
            wasSignalled = true;
        }

        @Override
        public void watch(LinkWaits.Watch added) {
            watch = added;
        }

        @Override
        public void unwatch(LinkWaits.Watch ended) {}

        @Override
        public void close() {
            watch.cancel();
            eventfd.close();
        }
    }

    @Test
    void anErrorBeforeTheAnswerIsARefusal() throws Exception {
        long errors = InternalErrors.count();
        try (ShmPair pair = new ShmPair(request -> {
            throw new OutOfMemoryError("injected");
        })) {
            assertThatThrownBy(pair.dial()::channel).hasMessageContaining(Reason.INTERNAL_ERROR.text());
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
            ShmChannel connector = pair.dial().channel();
            assertThat(ShmPair.onReactor(InternalErrors::count)).isEqualTo(errors + 1);
            assertCarriesAByteAndClose(ShmEnd.on(connector, accepted.channel(), ShmEnd.HOUR_NANOS));
        }
    }

    private static void assertCarriesAByteAndClose(ShmEnd end) throws Exception {
        end.peer.writeByte();
        assertThat(end.stream.hasBytes()).isTrue();
        // By then the reactor would have seen the end of a socket that had been closed.
        ShmPair.onReactor(() -> true);
        ShmPair.onReactor(() -> true);
        assertThat(end.stream.failure()).isNull();
        assertThat(end.peer.stream.failure()).isNull();
        end.closeBothEnds();
    }
}
