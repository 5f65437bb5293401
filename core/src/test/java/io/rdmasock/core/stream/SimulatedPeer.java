package io.rdmasock.core.stream;

import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Traffic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * An application and its agent at one end. Neither touches the stream unless its signals say so, so a wake-up that
 * the stream forgot to ask for shows as a simulation that never ends.
 */
final class SimulatedPeer {
    private static final int PERIOD = 1_000_003;
    private static final int MAX_CALL = 4096;
    private static final ByteBuffer PAYLOAD = payload();

    final SimulatedTcp tcp;
    final Stream stream;
    final Traffic traffic = new Traffic();
    final List<Cause> linkEnds = new ArrayList<>();

    SimulatedPeer peer;
    SimulatedLink link;

    long written;
    long read;
    boolean sawEnd;
    boolean readFailed;
    boolean writeFailed;
    boolean outputShut;
    boolean closed;
    boolean gone;

    private final SimulatedHost host;
    private final int salt;
    private final ByteBuffer room = ByteBuffer.allocate(MAX_CALL);
    private boolean readerAsleep;
    private boolean writerAsleep;
    private boolean held;
    private long sweepAt;

    SimulatedPeer(SimulatedHost host, Tuning tuning, int tcpBufferBytes, int salt) {
        this.host = host;
        this.salt = salt;
        tcp = new SimulatedTcp(tcpBufferBytes);
        stream = new Stream(tcp, host, tuning, (ended, why, carried, proven) -> {
            ended.close();
            link = null;
            linkEnds.add(why);
            traffic.add(carried);
        });
    }

    private static ByteBuffer payload() {
        ByteBuffer bytes = ByteBuffer.allocate(PERIOD + MAX_CALL);
        for (long at = 0; bytes.hasRemaining(); at++) {
            bytes.put((byte) (((at % PERIOD * 0x9E3779B97F4A7C15L) >>> 56) & ~1));
        }
        return bytes;
    }

    private ByteBuffer bytesAt(long offset, int length) {
        return PAYLOAD.slice((int) ((offset + salt) % PERIOD), length);
    }

    void attach(SimulatedLink opened, Terms terms) {
        link = opened;
        stream.attach(opened, terms);
        settle();
    }

    /** Returns whether the write got anywhere. */
    boolean write(int length) {
        if (writerAsleep && !isReady(Signals.WRITABLE)) {
            return false;
        }
        ByteBuffer bytes = bytesAt(written, length);
        long result = isCalm() ? checked(writeCalmly(bytes)) : Cruise.DETOUR;
        if (result == Cruise.DETOUR) {
            result = stream.write(new Cursor(bytes));
        }
        if (result == Stream.PLAIN) {
            int sent = tcp.write(bytes, 0, length);
            stream.wrotePlain(Math.max(sent, 0));
            result = sent > 0 ? sent : sent == Tcp.WOULD_BLOCK ? Stream.WOULD_BLOCK : Stream.FAILED;
        }
        written += Math.max(result, 0);
        writeFailed |= result == Stream.FAILED;
        writerAsleep = result == Stream.WOULD_BLOCK;
        held = result == Stream.HELD;
        settle();
        return result > 0 || writeFailed;
    }

    /** Returns whether the read got anywhere. */
    boolean read(int length) {
        if (readerAsleep && !isReady(Signals.READABLE)) {
            return false;
        }
        boolean promised = (stream.signals() & Signals.READABLE) != 0;
        ByteBuffer bytes = room.clear().limit(length);
        long result = isCalm() ? checked(stream.cruise().read(new Cursor(bytes))) : Cruise.DETOUR;
        if (result == Cruise.DETOUR) {
            result = stream.read(new Cursor(bytes));
        }
        if (result == Stream.PLAIN) {
            int got = tcp.read(bytes, 0, length);
            result = got == Tcp.WOULD_BLOCK
                    ? Stream.WOULD_BLOCK
                    : got < 0 ? Stream.FAILED : stream.readPlain(got == 0 ? -1 : got);
        }
        if (result > 0
                && (read + result > peer.written
                        || !bytes.slice(0, (int) result).equals(peer.bytesAt(read, (int) result)))) {
            throw new AssertionError("wrong bytes after offset " + read);
        }
        read += Math.max(result, 0);
        sawEnd |= result == -1;
        readFailed |= result == Stream.FAILED;
        readerAsleep = result == Stream.WOULD_BLOCK;
        Simulation.forbid(promised && readerAsleep, "readable, with nothing to read");
        settle();
        return !readerAsleep;
    }

    /** In each of the short way's forms. */
    private long writeCalmly(ByteBuffer bytes) {
        Cruise cruise = stream.cruise();
        int length = bytes.remaining();
        if (written % 3 == 0 || !cruise.fitsOneFrame(length)) {
            return cruise.write(new Cursor(bytes));
        }
        boolean taken =
                written % 3 == 1 ? cruise.write(bytes) : cruise.write(bytes.array(), bytes.arrayOffset(), length);
        return taken ? length : Cruise.DETOUR;
    }

    private boolean isCalm() {
        return (stream.signals() & Signals.CALM) != 0;
    }

    private long checked(long cruised) {
        Simulation.forbid(cruised != Cruise.DETOUR && !isCalm(), "the short way changed the signals");
        return cruised;
    }

    private boolean isReady(int event) {
        int signals = stream.signals();
        return ((signals | (Signals.plainEvents(signals) & tcp.ready())) & event) != 0;
    }

    void shutdownOutput() {
        outputShut = true;
        writerAsleep = false;
        stream.shutdownOutput();
        settle();
    }

    void close() {
        closed = true;
        outputShut = true;
        finish(stream.close(false));
    }

    private void finish(Stream.Ending ending) {
        if (ending != Stream.Ending.LINGER) {
            gone = true;
            tcp.close(ending == Stream.Ending.RESET);
            stream.discard();
        }
    }

    /** As kill -9 does: the kernel closes the socket and the link, and what the agent held is lost. */
    void kill() {
        closed = true;
        gone = true;
        tcp.close(false);
        if (link != null) {
            link.close();
            link = null;
        }
    }

    /** Does what the agent's thread, or a woken waiter, would. Returns whether there was cause to. */
    boolean serve() {
        if (gone) {
            return false;
        }
        boolean tcpReady = (Signals.neededEvents(stream.signals()) & tcp.ready()) != 0;
        boolean linkReady = link != null && (link.woken || link.failure() != null);
        boolean due = host.now >= stream.deadline();
        if (linkReady) {
            link.clearWake();
        }
        if (tcpReady) {
            stream.serve();
        } else if (linkReady || due) {
            stream.poll();
        }
        if (link != null && host.now >= sweepAt) {
            sweepAt = host.now + Simulation.SWEEP_NANOS;
            stream.sweep();
        }
        if (closed) {
            finish(stream.ending());
        } else {
            settle();
        }
        return tcpReady || linkReady || due;
    }

    private void settle() {
        if (link != null && (readerAsleep || writerAsleep || held || (stream.signals() & Signals.NEEDS_FRAMES) != 0)) {
            link.arm();
            // A holder polls after arming, for the frames that came just before.
            link.woken |= link.mayHaveFrames();
        }
    }

    record Cursor(ByteBuffer bytes) implements Source, Sink {
        @Override
        public long remaining() {
            return bytes.remaining();
        }

        @Override
        public void moveTo(ByteBuffer target, int index, int length) {
            target.put(index, bytes, bytes.position(), length);
            bytes.position(bytes.position() + length);
        }

        @Override
        public void takeFrom(ByteBuffer source, int index, int length) {
            bytes.put(source.slice(index, length));
        }
    }
}
