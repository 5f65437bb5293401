package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What a firewall sees of the TCP connection under a link. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class HeartbeatTest {
    private final Simulation world;

    HeartbeatTest(LinkKind kind) {
        world = new Simulation(1, kind).moved();
    }

    private long tcpBytes() {
        return world.client.tcp.writtenBytes + world.server.tcp.writtenBytes;
    }

    @ParameterizedTest
    @CsvSource({"true,10", "false,10", "true,500", "false,500"})
    void aBusyLinkNeverLeavesTcpSilentForLong(boolean isClient, int writeBytes) {
        SimulatedPeer writer = isClient ? world.client : world.server;
        long start = tcpBytes();
        for (int period = 0; period < 10; period++) {
            long before = tcpBytes();
            for (int write = 0; write < 12; write++) {
                assertThat(writer.write(writeBytes)).isTrue();
                do {
                    world.quiesce();
                } while (writer.peer.read(writeBytes));
                world.pass(500);
            }
            assertThat(tcpBytes()).isGreaterThan(before);
        }
        assertThat(tcpBytes() - start).isLessThanOrEqualTo(12);
        assertThat(writer.stream.traffic().sent()).isEqualTo(writer.written);

        writer.write(writeBytes);
        writer.shutdownOutput();
        do {
            world.quiesce();
        } while (writer.peer.read(writeBytes) && !writer.peer.sawEnd && !writer.peer.readFailed);
        assertThat(writer.peer.sawEnd).isTrue();
        assertThat(writer.peer.read).isEqualTo(writer.written);
    }

    /** The commands that measure a link fail if these counts rise. */
    @Test
    void heartbeatsAreNotReportedAsTraffic() {
        long written = world.client.stream.tcpBytesWritten();
        long read = world.server.stream.tcpBytesRead();
        long before = tcpBytes();
        world.pass(6000);
        world.client.write(10);
        world.quiesce();
        assertThat(tcpBytes()).isEqualTo(before + 1);
        assertThat(world.server.tcp.unreadBytes()).isZero();
        assertThat(world.client.stream.tcpBytesWritten()).isEqualTo(written);
        assertThat(world.server.stream.tcpBytesRead()).isEqualTo(read);
    }

    @Test
    void anIdleLinkLeavesTcpToTheApplicationsKeepAlive() {
        world.client.write(10);
        world.quiesce();
        world.server.read(10);
        long before = tcpBytes();
        world.pass(50_000);
        assertThat(tcpBytes()).isEqualTo(before);
        assertThat(world.client.linkEnds).isEmpty();
    }

    @Test
    void aFloodOfHeartbeatsEndsTheStream() {
        for (int i = 0; i < 100; i++) {
            world.client.tcp.write(ByteBuffer.allocate(1), 0, 1);
            world.quiesce();
        }
        world.server.read(1);
        assertThat(world.server.readFailed).isTrue();
    }
}
