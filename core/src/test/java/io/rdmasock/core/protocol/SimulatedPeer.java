package io.rdmasock.core.protocol;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.metrics.Traffic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * An application and its agent at one end. Neither touches the stream unless its flags say so, so a wake-up that
 * the stream forgot to ask for shows as a simulation that never ends.
 */
final class SimulatedPeer {
    private static final int PERIOD = 1_000_003;
    private static final int MAX_CALL = 4096;
    private static final ByteBuffer PAYLOAD = payload();

    final SimulatedTcp tcp;
    final StreamProtocol stream;
    final Traffic traffic = new Traffic();
    final List<FallbackCause> linkEnds = new ArrayList<>();

    SimulatedPeer peer;

    // At most one of these is set.
    SimulatedLink link;
    Sublink sublink;

    long written;
    long read;
    boolean sawEnd;
    boolean readFailed;
    boolean writeFailed;
    boolean outputShut;
    boolean closed;
    boolean gone;
    boolean blocks = true;
    boolean checksPayload = true;
    boolean sendsFiles;
    boolean sendsWithoutCopy;
    long copiedOfDirectWrites;

    /** Whether an injected error has made this end reset its connection. */
    boolean aborted;

    /** The length of a write that an injected error ended. As on TCP, the peer may read a part of it. */
    private int inFailedWrite;

    private final SimulatedEnvironment environment;
    private final int salt;
    private final ByteBuffer room = ByteBuffer.allocate(MAX_CALL);
    private boolean readerAsleep;
    private boolean writerAsleep;
    private boolean held;
    private boolean isSublinkWoken;
    private SimulatedDirectWrite directWrite;
    private long sweepAt;

    SimulatedPeer(SimulatedEnvironment environment, StreamConfig config, int tcpBufferBytes, int salt) {
        this.environment = environment;
        this.salt = salt;
        tcp = new SimulatedTcp(tcpBufferBytes);
        stream = new StreamProtocol(tcp, environment, config, (ended, why, carried, proven) -> {
            ended.close();
            link = null;
            sublink = null;
            linkEnds.add(why);
            traffic.add(carried);
        });
    }

    private static ByteBuffer payload() {
        ByteBuffer bytes = ByteBuffer.allocate(PERIOD + MAX_CALL);
        for (long at = 0; bytes.hasRemaining(); at++) {
            bytes.put((byte) ((at % PERIOD * 0x9E3779B97F4A7C15L) >>> 56));
        }
        return bytes;
    }

    ByteBuffer bytesAt(long offset, int length) {
        return PAYLOAD.slice((int) ((offset + salt) % PERIOD), length);
    }

    /** Does what a connection does with any unexpected error. Returns the call's result, or true after an error. */
    private boolean guarded(BooleanSupplier call) {
        try {
            return call.getAsBoolean();
        } catch (InjectedError error) {
            aborted = true;
            stream.abort();
            if (sublink != null) {
                // The error came from the sublink's own close, which a connection repeats.
                sublink.close();
                sublink = null;
            }
            Simulation.forbid(hasLink(), "the link outlived the reset");
            closed = true;
            gone = true;
            readFailed = true;
            writeFailed = true;
            tcp.close(false);
            return true;
        }
    }

    private void guardedRun(Runnable call) {
        guarded(() -> {
            call.run();
            return true;
        });
    }

    boolean hasLink() {
        return link != null || sublink != null;
    }

    private Link anyLink() {
        return link != null ? link : sublink;
    }

    void attach(Link opened, LinkParameters parameters) {
        LinkProtocol prepared;
        try {
            prepared = stream.prepare(opened, parameters);
        } catch (InjectedError harmless) {
            opened.close();
            return;
        }
        if (opened instanceof Sublink joined) {
            sublink = joined;
            joined.onFrames(() -> isSublinkWoken = true);
            joined.onFailure(() -> isSublinkWoken = true);
        } else {
            link = (SimulatedLink) opened;
        }
        guardedRun(() -> {
            stream.attach(prepared);
            armIfAsleep();
        });
    }

    void leaveLink() {
        guardedRun(() -> stream.leave(FallbackCause.of(Reason.IDLE)));
    }

    /** Returns whether the write got anywhere. */
    boolean write(int length) {
        boolean gotAnywhere = guarded(() -> tryWrite(length));
        inFailedWrite = aborted ? length : 0;
        return gotAnywhere;
    }

    private boolean tryWrite(int length) {
        if (writerAsleep && !isReady(StreamFlags.WRITABLE)) {
            return false;
        }
        if (sendsWithoutCopy) {
            return tryDirectWrite(length);
        }
        ByteBuffer bytes = bytesAt(written, length);
        long result = allowsFastPath() ? checked(writeFast(bytes)) : FastPath.SLOW_PATH;
        if (result == FastPath.SLOW_PATH && sendsFiles) {
            result = stream.write(new Cursor(bytes, environment.faultPoint));
            result = result == 0 ? FastPath.SLOW_PATH : result;
        }
        if (result == FastPath.SLOW_PATH) {
            result = stream.write(new Cursor(bytes, environment.faultPoint), blocks);
        }
        Simulation.forbid(result == StreamProtocol.HELD && !blocks, "a non-blocking write was held");
        return finishWrite(result, bytes);
    }

    boolean isInWrite() {
        return directWrite != null;
    }

    /** Goes on with the write that is under way, if there is one. */
    private boolean tryDirectWrite(int length) {
        if (directWrite == null) {
            directWrite = new SimulatedDirectWrite(bytesAt(written, length));
        }
        boolean gotAnywhere = false;
        if (!directWrite.isEnding) {
            ByteBuffer rest = directWrite.bytes.slice();
            int position = directWrite.bytes.position();
            long before = written;
            gotAnywhere = finishWrite(stream.write(directWrite, true), rest);
            directWrite.bytes.position(position + (int) (written - before));
            directWrite.isEnding = directWrite.remaining() == 0 || writeFailed;
        }
        return (directWrite.isEnding && endDirectWrite(false)) || gotAnywhere;
    }

    private boolean endDirectWrite(boolean isUrgent) {
        if (directWrite != null && stream.endZeroCopy(isUrgent)) {
            copiedOfDirectWrites += directWrite.copied;
            directWrite.returned();
            directWrite = null;
        }
        writerAsleep = directWrite != null;
        armIfAsleep();
        return directWrite == null;
    }

    private boolean finishWrite(long streamsResult, ByteBuffer bytes) {
        long result = streamsResult;
        if (result == StreamProtocol.PLAIN) {
            int sent = tcp.write(bytes, 0, (int) Math.min(bytes.limit(), stream.plainRoom()));
            stream.wrotePlain(Math.max(sent, 0));
            result = sent > 0 ? sent : sent == Tcp.WOULD_BLOCK ? StreamProtocol.WOULD_BLOCK : StreamProtocol.FAILED;
        }
        written += Math.max(result, 0);
        writeFailed |= result == StreamProtocol.FAILED;
        writerAsleep = result == StreamProtocol.WOULD_BLOCK;
        held = result == StreamProtocol.HELD;
        armIfAsleep();
        return result > 0 || writeFailed;
    }

    /** Returns whether the read got anywhere. */
    boolean read(int length) {
        return guarded(() -> tryRead(length));
    }

    private boolean tryRead(int length) {
        if (readerAsleep && !isReady(StreamFlags.READABLE)) {
            return false;
        }
        boolean promised = (stream.flags() & StreamFlags.READABLE) != 0;
        ByteBuffer bytes = room.clear().limit(length);
        long result = allowsFastPath() ? checked(readFast(bytes)) : FastPath.SLOW_PATH;
        if (result == FastPath.SLOW_PATH) {
            result = stream.read(new Cursor(bytes, environment.faultPoint));
        }
        if (result == StreamProtocol.PLAIN) {
            int got = tcp.read(bytes, 0, length);
            result = got == Tcp.WOULD_BLOCK
                    ? StreamProtocol.WOULD_BLOCK
                    : got < 0 ? StreamProtocol.FAILED : stream.readPlain(got == 0 ? -1 : got);
        }
        if (result > 0
                && checksPayload
                && (read + result > peer.written + peer.inFailedWrite
                        || !bytes.slice(0, (int) result).equals(peer.bytesAt(read, (int) result)))) {
            throw new AssertionError("wrong bytes after offset " + read);
        }
        read += Math.max(result, 0);
        sawEnd |= result == -1;
        readFailed |= result == StreamProtocol.FAILED;
        readerAsleep = result == StreamProtocol.WOULD_BLOCK;
        Simulation.forbid(promised && readerAsleep, "readable, with nothing to read");
        armIfAsleep();
        return !readerAsleep;
    }

    private long readFast(ByteBuffer bytes) {
        FastPath fastPath = stream.fastPath();
        return read % 2 == 0 ? fastPath.read(new Cursor(bytes, environment.faultPoint)) : fastPath.read(bytes);
    }

    /** Uses each of the fast path's three writes in turn. */
    private long writeFast(ByteBuffer bytes) {
        FastPath fastPath = stream.fastPath();
        int length = bytes.remaining();
        if (written % 3 == 0 || !fastPath.fitsOneFrame(length)) {
            return fastPath.write(new Cursor(bytes, environment.faultPoint));
        }
        boolean taken =
                written % 3 == 1 ? fastPath.write(bytes) : fastPath.write(bytes.array(), bytes.arrayOffset(), length);
        return taken ? length : FastPath.SLOW_PATH;
    }

    private boolean allowsFastPath() {
        return (stream.flags() & StreamFlags.FAST_PATH) != 0;
    }

    private long checked(long fastResult) {
        Simulation.forbid(fastResult != FastPath.SLOW_PATH && !allowsFastPath(), "the fast path changed the flags");
        return fastResult;
    }

    private boolean isReady(int event) {
        int flags = stream.flags();
        return ((flags | (StreamFlags.plainEvents(flags) & tcp.ready())) & event) != 0;
    }

    void shutdownOutput() {
        outputShut = true;
        writerAsleep = false;
        guardedRun(() -> {
            stream.shutdownOutput();
            Simulation.forbid(!endDirectWrite(false), "a write outlasted the shutdown");
        });
    }

    void close() {
        closed = true;
        outputShut = true;
        guardedRun(() -> {
            // The writer can see that its channel is closed before the stream does.
            Simulation.forbid(!endDirectWrite(true), "a write outlasted the close");
            finish(stream.close(false));
        });
    }

    private void finish(StreamProtocol.Ending ending) {
        if (ending != StreamProtocol.Ending.LINGER) {
            gone = true;
            tcp.close(ending == StreamProtocol.Ending.RESET);
            stream.discard();
        }
    }

    /** As kill -9 does: the kernel closes the socket and the link, and what the agent held is lost. */
    void kill() {
        closed = true;
        gone = true;
        tcp.close(false);
        if (hasLink()) {
            anyLink().close();
            link = null;
            sublink = null;
        }
    }

    /** Does what the reactor, or a woken waiter, would. Returns whether there was cause to. */
    boolean serve() {
        return guarded(this::tryServe);
    }

    private boolean tryServe() {
        if (gone) {
            return false;
        }
        boolean tcpReady = (StreamFlags.neededEvents(stream.flags()) & tcp.ready()) != 0;
        boolean linkReady = link != null && (link.woken || link.failure() != null);
        boolean due = environment.now >= stream.deadline();
        if (linkReady) {
            link.clear();
        }
        linkReady |= isSublinkWoken;
        isSublinkWoken = false;
        if (tcpReady) {
            stream.serve();
        } else if (linkReady || due) {
            stream.poll();
        }
        if (hasLink() && environment.now >= sweepAt) {
            due = true;
            sweepAt = environment.now + Simulation.SWEEP_NANOS;
            stream.checkLink(1);
        }
        if (closed) {
            finish(stream.ending());
        } else {
            armIfAsleep();
        }
        return tcpReady || linkReady || due;
    }

    private void armIfAsleep() {
        if (hasLink() && (readerAsleep || writerAsleep || held || (stream.flags() & StreamFlags.NEEDS_FRAMES) != 0)) {
            anyLink().notifier().arm();
            // A holder polls after arming, for the frames that came just before.
            if (link != null) {
                link.woken |= link.mayHaveFrames();
            } else {
                isSublinkWoken |= !sublink.armUnlessFramesWait();
            }
        }
    }

    /** The application's buffer. Its fault point runs in the middle of each copy. */
    record Cursor(ByteBuffer bytes, Runnable faultPoint) implements Source, Sink, FileSource {
        Cursor(ByteBuffer bytes) {
            this(bytes, () -> {});
        }

        @Override
        public long remaining() {
            return bytes.remaining();
        }

        @Override
        public void moveTo(ByteBuffer target, int index, int length) {
            target.put(index, bytes, bytes.position(), length / 2);
            faultPoint.run();
            target.put(index, bytes, bytes.position(), length);
            bytes.position(bytes.position() + length);
        }

        /** Like a file, it may have fewer bytes at hand than were asked for. */
        @Override
        public int readInto(ByteBuffer target, int index, int length) {
            moveTo(target, index, length - length / 3);
            return length - length / 3;
        }

        @Override
        public void takeFrom(ByteBuffer source, int index, int length) {
            bytes.put(source.slice(index, length / 2));
            faultPoint.run();
            bytes.put(source.slice(index + length / 2, length - length / 2));
        }
    }
}
