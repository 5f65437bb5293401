package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.PollSet;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.bindings.libc.UnixListener;
import io.rdmasock.core.common.Quota;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Isolated, because it looks at which descriptors are open. */
@Isolated
class PeerBellsTest {
    private static final int BELL = 5;

    private final Quota descriptors = new Quota(1);
    private final EventFd first = new EventFd();
    private final EventFd second = new EventFd();
    private final UnixConnection socket;
    private final UnixConnection peersSocket;
    private final PeerBells bells;

    PeerBellsTest() throws IOException {
        String name = "rdma-sock-test/" + UUID.randomUUID();
        try (UnixListener listener = new UnixListener(name)) {
            socket = UnixConnection.connectOrThrow(name);
            peersSocket = listener.accept();
        }
        bells = new PeerBells(socket, descriptors);
    }

    @AfterEach
    void close() {
        bells.close();
        assertThat(descriptors.used()).isZero();
        first.close();
        second.close();
        socket.close();
        peersSocket.close();
    }

    static boolean isReadable(int fd) {
        try (PollSet poll = new PollSet(1)) {
            poll.set(0, fd, POLLIN);
            poll.await(0);
            return poll.ready(0) == POLLIN;
        }
    }

    private static boolean isOpen(int fd) {
        return Files.isSymbolicLink(Path.of("/proc/self/fd/" + fd));
    }

    /** Returns the copy of the descriptor that the bells got. */
    private int offer(int bell, EventFd eventfd, boolean isTrusted) throws IOException {
        peersSocket.send(new byte[1], eventfd.fd());
        int passed = socket.receive(1).passedFd();
        bells.offered(bell, passed, isTrusted);
        return passed;
    }

    private void assertRungThroughSocket(int bell, int token) throws IOException {
        bells.ring(bell, token);
        assertThat(peersSocket.receive(8).bytes()).containsExactly(bell);
        assertThat(isReadable(first.fd()) || isReadable(second.fd())).isFalse();
    }

    @Test
    void aBellIsRungByItsNewestEventfdAndTheOlderIsClosed() throws IOException {
        int older = offer(BELL, first, true);
        offer(BELL, second, true);

        bells.ring(BELL, 2);

        assertThat(isReadable(second.fd())).isTrue();
        assertThat(isReadable(first.fd())).isFalse();
        assertThat(peersSocket.receive(8)).isNull();
        assertThat(isOpen(older)).isFalse();
    }

    @Test
    void anOldEventfdIsNotRungForASetWhoseOwnHasNotArrived() throws IOException {
        offer(BELL, first, true);
        assertRungThroughSocket(BELL, 2);

        bells.offered(BELL, UnixConnection.NO_FD, true);
        assertRungThroughSocket(BELL, 2);
        assertThat(descriptors.used()).isZero();
    }

    @Test
    void anotherUsersEventfdIsClosedAtOnce() throws IOException {
        assertThat(isOpen(offer(BELL, first, false))).isFalse();
        assertRungThroughSocket(BELL, 1);
    }

    @Test
    void soIsOneBeyondTheQuota() throws IOException {
        offer(BELL, first, true);

        assertThat(isOpen(offer(BELL + 1, second, true))).isFalse();
        assertRungThroughSocket(BELL + 1, 1);
    }

    @Test
    void closingTwiceGivesEachDescriptorBackOnce() throws IOException {
        int passed = offer(BELL, first, true);

        bells.close();

        assertThat(isOpen(passed)).isFalse();
        assertRungThroughSocket(BELL, 1);
    }
}
