package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.MFD_CLOEXEC;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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
    void signalsAreToldFromSilenceAndFromAClose() throws IOException {
        try (UnixListener listener = new UnixListener(name);
                UnixConnection client = UnixConnection.connect(name);
                SignalReader signals = new SignalReader(client)) {
            UnixConnection server = listener.accept();
            assertThat(signals.receive()).isZero();
            server.signal(0);
            server.signal(255);
            server.close();

            assertThat(signals.receive()).isEqualTo(2);
            assertThat(signals.signal(0)).isZero();
            assertThat(signals.signal(1)).isEqualTo(255);
            assertThat(signals.receive()).isEqualTo(SignalReader.END);
        }
        assertThat(UnixConnection.connect(name)).isNull();
    }

    @Test
    void aDescriptorComesWithTheLastSignalOfARead() throws IOException {
        try (UnixListener listener = new UnixListener(name);
                UnixConnection client = UnixConnection.connect(name);
                UnixConnection server = listener.accept();
                SignalReader signals = new SignalReader(client);
                EventFd passed = new EventFd()) {
            server.signal(1);
            server.send(new byte[] {2}, passed.fd());
            server.signal(3);

            assertThat(signals.receive()).isEqualTo(2);
            assertThat(LibC.C.close(signals.takeFd())).isZero();
            assertThat(signals.takeFd()).isEqualTo(UnixConnection.NO_FD);
            assertThat(signals.receive()).isEqualTo(1);
            assertThat(signals.takeFd()).isEqualTo(UnixConnection.NO_FD);
        }
    }

    /** The passed descriptor is the last one of a socket, whose peer shows when it is closed. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDescriptorThatNobodyTakesIsClosedByTheNextReadOrTheClose(boolean readsAgain) throws IOException {
        try (UnixListener listener = new UnixListener(name);
                UnixConnection client = UnixConnection.connect(name);
                UnixConnection server = listener.accept();
                UnixConnection witness = UnixConnection.connect(name)) {
            try (UnixConnection passed = listener.accept()) {
                server.send(new byte[1], passed.fd());
            }
            SignalReader signals = new SignalReader(client);
            signals.receive();
            assertThat(witness.receive(1)).isNull();

            if (readsAgain) {
                signals.receive();
            } else {
                signals.close();
            }

            assertThat(witness.receive(1).bytes()).isEmpty();
            signals.close();
        }
    }
}
