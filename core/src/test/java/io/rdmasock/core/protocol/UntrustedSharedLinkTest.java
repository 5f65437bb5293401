package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.RecordLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A shared link's records, and another end that sends what it likes. */
class UntrustedSharedLinkTest {
    private final SimulatedPeers peers = new SimulatedPeers(1);

    private static void send(FrameChannel stranger, String hex) {
        byte[] records = HexFormat.of().parseHex(hex.replace(" ", ""));
        stranger.outgoing.put(stranger.nextBodyIndex(), records);
        stranger.send(FrameType.DATA, records.length, records.length);
    }

    @Test
    void recordsHaveTheLayoutOfTheManual() {
        SimulatedSharedLink link = peers.current();
        List<String> seen = new ArrayList<>();
        link.listener.link.tap = frame -> {
            byte[] records = new byte[frame.getInt(FrameLayout.LENGTH)];
            frame.get(FrameLayout.BODY, records);
            seen.add(HexFormat.of().formatHex(records));
        };
        link.connector.multiplexer.join(new byte[] {7});
        Sublink second = link.connector.multiplexer.join(new byte[] {8, 9});
        new FrameChannel(second).send(FrameType.ACK, 0, 0);
        second.close();
        while (link.connector.link.deliver()) {}
        assertThat(seen)
                .containsExactly(
                        "0200" + "0000" + "01000000" + "07",
                        "0200" + "0100" + "02000000" + "0809",
                        "0100" + "0100" + "0c000000" + "030000000000000000000000",
                        "0400" + "0100" + "00000000");
    }

    @ParameterizedTest
    @CsvSource({
        "a cut header,                 0200 0000 00",
        "a length past the frame,      0200 0000 02000000 01",
        "a negative length,            0200 0000 ffffffff",
        "an unknown kind,              0900 0000 00000000",
        "an answer from the connector, 0300 0000 00000000",
        "a frame for no sublink,       0100 0500 00000000",
        "a frame before the answer,    0200 0500 00000000 0100 0500 00000000",
        "a close for no sublink,       0400 0500 00000000",
        "a number past the last,       0200 0010 00000000",
        "a number that is taken,       0200 0500 00000000 0200 0500 00000000"
    })
    void aFalseRecordEndsTheLink(String what, String records) {
        SimulatedSharedLink link = peers.current();
        send(new FrameChannel(link.connector.link), records);
        link.connector.link.deliver();
        link.listener.multiplexer.poll();
        assertThat(link.listener.multiplexer.failure().reason()).as(what).isEqualTo(Reason.PROTOCOL_ERROR);
    }

    @Test
    void joinsThatWaitForAnAnswerAreLimited() throws ProtocolViolation {
        SimulatedSharedLink link = peers.current();
        FrameChannel stranger = new FrameChannel(link.connector.link);
        for (int number = 0; number <= RecordLayout.MAX_UNANSWERED_JOINS; number++) {
            assertThat(link.listener.multiplexer.failure()).isNull();
            send(stranger, "0200 %02x00 00000000".formatted(number));
            link.connector.link.deliver();
            link.listener.multiplexer.poll();
            while (link.listener.link.deliver()) {
                stranger.receive(0);
                stranger.freeOldest();
                stranger.acknowledgeIfDue();
            }
        }
        link.connector.link.deliver();
        link.listener.multiplexer.poll();
        assertThat(link.listener.multiplexer.failure().reason()).isEqualTo(Reason.PROTOCOL_ERROR);
    }

    /** A closed sublink keeps its memory until its CLOSE is sent, and counts towards no limit. */
    @Test
    void joinsWaitWhileThePeerHoldsBackTheCreditsForManyCloses() {
        SimulatedSharedLink link = peers.current();
        Multiplexer listener = link.listener.multiplexer;
        List<Sublink> accepted = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            link.join(new SimulatedSharedLink.Joiner(() -> true, sublink -> {}, accepted::add));
            peers.quiesce();
        }
        link.join(new SimulatedSharedLink.Joiner(() -> true, sublink -> {}, accepted::add));
        accepted.forEach(Sublink::close);
        while (link.connector.link.deliver() || link.listener.serve()) {}
        assertThat(accepted).hasSize(200);

        peers.quiesce();
        assertThat(accepted).hasSize(201);
        assertThat(listener.failure()).isNull();
    }

    /** Payload has no checksum, so the streams of the false peer may read anything. Nothing else may go wrong. */
    @Test
    void framesThatAreChangedAtRandomThrowNothingAndLeakNothing() {
        int violations = 0;
        for (long seed = 0; seed < Integer.getInteger("seeds", 10_000) / 4; seed++) {
            SimulatedPeers fuzzed = new SimulatedPeers(seed);
            List<Simulation> worlds =
                    List.of(new Simulation(seed, fuzzed).moved(), new Simulation(~seed, fuzzed).moved());
            Random random = new Random(seed);
            SimulatedSharedLink link = fuzzed.current();
            link.listener.link.tap = frame -> corrupt(frame, random);
            link.connector.link.tap = link.listener.link.tap;
            for (int step = 0; step < 300; step++) {
                act(worlds.get(random.nextInt(2)), random);
            }
            for (SimulatedSharedLink.End end : List.of(link.connector, link.listener)) {
                violations += end.multiplexer.failure() != null
                                && end.multiplexer.failure().reason() == Reason.PROTOCOL_ERROR
                        ? 1
                        : 0;
            }
            for (Simulation world : worlds) {
                world.client.stream.abort();
                world.server.stream.abort();
            }
            fuzzed.endLinks();
            assertThat(fuzzed.environment.chunksOut()).as("seed %d", seed).isZero();
        }
        assertThat(violations).isGreaterThan(200);
    }

    private static void corrupt(ByteBuffer frame, Random random) {
        if (random.nextInt(8) == 0) {
            // The header of the link's own frame is left alone, or the simulated link itself would object.
            int index = FrameLayout.BODY + random.nextInt(RecordLayout.BODY + FrameLayout.BODY);
            if (index < frame.limit()) {
                frame.put(index, (byte) (random.nextBoolean() ? random.nextInt(5) : random.nextInt()));
            }
        }
    }

    private static void act(Simulation world, Random random) {
        SimulatedPeer end = random.nextBoolean() ? world.client : world.server;
        switch (random.nextInt(4)) {
            case 0 -> end.write(1 + random.nextInt(200));
            case 1 -> end.stream.read(new SimulatedPeer.Cursor(ByteBuffer.allocate(300)));
            default -> world.background(random.nextInt(Simulation.BACKGROUND_CHOICES));
        }
    }
}
