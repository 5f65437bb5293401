package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.MFD_CLOEXEC;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class UnixConnectionTest {
    private final String name = "rdma-sock-test/" + UUID.randomUUID();

    @Test
    void passedMemoryIsShared() throws IOException {
        try (UnixListener listener = new UnixListener(name);
                UnixConnection client = UnixConnection.connect(name);
                UnixConnection server = listener.accept()) {
            assertThat(listener.accept()).isNull();
            assertThat(client.receive(8)).isNull();
            int memory = MemoryFile.create(MFD_CLOEXEC);
            LibC.C.ftruncate(memory, 4096);
            server.send(new byte[] {1, 2, 3}, memory);
            UnixConnection.Message message = client.receive(8);
            assertThat(message.bytes()).containsExactly(1, 2, 3);

            ByteBuffer here = Memory.mapShared(memory, 4096, null);
            ByteBuffer there = Memory.mapShared(message.passedFd(), 4096, null);
            here.putLong(8, 42);
            assertThat(there.getLong(8)).isEqualTo(42);
            Memory.vacate(there);
            assertThat(there.getLong(8)).isZero();
        }
    }

    @Test
    void aRingIsToldFromAClose() throws IOException {
        try (UnixListener listener = new UnixListener(name);
                UnixConnection client = UnixConnection.connect(name)) {
            UnixConnection server = listener.accept();
            server.signal();
            assertThat(client.drainSignals()).isTrue();
            assertThat(client.drainSignals()).isTrue();
            server.close();
            assertThat(client.drainSignals()).isFalse();
        }
        assertThat(UnixConnection.connect(name)).isNull();
    }
}
