package io.rdmasock.core.protocol;

import static io.rdmasock.core.link.simulation.Checks.forbid;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.simulation.Cursor;
import io.rdmasock.core.link.simulation.InjectedError;
import io.rdmasock.core.link.simulation.Payload;
import io.rdmasock.core.link.simulation.SimulatedDirectWrite;
import io.rdmasock.core.link.simulation.SimulatedEnvironment;
import io.rdmasock.core.link.simulation.SimulatedLink;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.ControlFrame;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * An application and its agent at one end. Neither touches the stream unless a flag, a deadline or a wake-up says so.
 * A wake-up that the stream forgot to ask for shows as a simulation that never ends, or at the link's next check.
 */
final class SimulatedPeer {
    private static final int MAX_CALL = 4096;

    final SimulatedTcp tcp;
    final StreamProtocol stream;
    final Traffic traffic = new Traffic();
    final List<FallbackCause> linkEnds = new ArrayList<>();

    SimulatedPeer peer;

    LinkStream link;

    /** That of the latest link. */
    LinkProtocol protocol;

    long written;
    long read;
    boolean sawEnd;
    boolean readFailed;
    boolean writeFailed;
    boolean outputShut;
    boolean closed;
    boolean gone;
    boolean killed;
    boolean isPaused;
    SimulatedLink.Waiter waiter = SimulatedLink.Waiter.THREAD;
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

    /** As of this end's last call. Another thread that polls a pump changes the flag, and no waiter sees that. */
    private boolean wasReadable;

    private boolean writerAsleep;

    private boolean isWoken;

    private SimulatedDirectWrite directWrite;
    private long sweepAt;

    SimulatedPeer(SimulatedEnvironment environment, StreamConfig config, int tcpBufferBytes, int salt) {
        this.environment = environment;
        this.salt = salt;
        tcp = new SimulatedTcp(tcpBufferBytes);
        stream = new StreamProtocol(tcp, environment, config, (ended, why, proven) -> {
            linkEnds.add(why);
            traffic.add(ended.traffic());
            ended.close();
            link = null;
        });
    }

    ByteBuffer bytesAt(long offset, int length) {
        return Payload.at(offset + salt, length);
    }

    /** Does what a connection does with any unexpected error. Returns the call's result, or true after an error. */
    private boolean guarded(BooleanSupplier call) {
        try {
            return call.getAsBoolean();
        } catch (InjectedError | IllegalStateException error) {
            // The second says that an error on another thread has interrupted a copy of this stream's bytes.
            if (!environment.hasFaults()) {
                throw error;
            }
            aborted = true;

            stream.abort();
            if (link != null) {
                // The error came from the close of the link's stream, which a connection repeats.
                link.close();
                link = null;
            }
            forbid(hasLink(), "the link outlived the reset");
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
        return link != null;
    }

    void attach(LinkStream opened, LinkParameters parameters) {
        LinkProtocol prepared;
        try {
            prepared = stream.prepare(opened, parameters);
        } catch (InjectedError harmless) {
            opened.close();
            return;
        }
        link = opened;
        protocol = prepared;
        opened.onNews(this::wake);
        guardedRun(() -> {
            stream.attach(prepared);
            armIfAsleep();
        });
    }

    void leaveLink() {
        guardedRun(() -> {
            stream.leave(FallbackCause.of(Reason.IDLE));
            armIfAsleep();
        });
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
        forbid(result == StreamProtocol.HELD && !blocks, "a non-blocking write was held");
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
        forbid(promised && readerAsleep, "readable, with nothing to read");
        armIfAsleep();
        return !readerAsleep;
    }

    private long readFast(ByteBuffer bytes) {
        return read % 2 == 0
                ? FastPath.read(link, new Cursor(bytes, environment.faultPoint))
                : FastPath.read(link, bytes);
    }

    /** Uses each of the fast path's three writes in turn. */
    private long writeFast(ByteBuffer bytes) {
        int length = bytes.remaining();
        boolean isTaken = length > 0
                && length <= link.quickWriteBytes
                && switch ((int) (written % 3)) {
                    case 0 -> link.tryWrite(new Cursor(bytes, environment.faultPoint), length);
                    case 1 -> link.tryWrite(bytes, 0, length);
                    default -> link.tryWrite(bytes.array(), bytes.arrayOffset(), length);
                };
        return isTaken ? length : FastPath.SLOW_PATH;
    }

    private boolean allowsFastPath() {
        return (stream.flags() & StreamFlags.FAST_PATH) != 0;
    }

    private long checked(long fastResult) {
        forbid(fastResult != FastPath.SLOW_PATH && !allowsFastPath(), "the fast path changed the flags");
        return fastResult;
    }

    private boolean isReady(int event) {
        int flags = stream.flags() & ~(hasLink() && !wasReadable ? StreamFlags.READABLE : 0);
        return ((flags | (StreamFlags.plainEvents(flags) & tcp.ready())) & event) != 0;
    }

    void shutdownOutput() {
        outputShut = true;
        writerAsleep = false;
        guardedRun(() -> {
            stream.shutdownOutput();
            forbid(!endDirectWrite(false), "a write outlasted the shutdown");
        });
    }

    void close() {
        closed = true;
        outputShut = true;
        guardedRun(() -> {
            // The writer can see that its channel is closed before the stream does.
            forbid(!endDirectWrite(true), "a write outlasted the close");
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

    /** The process has ended: the kernel closes the socket, and what the agent held is lost. */
    void onDeath() {
        if (!gone) {
            killed = true;
            closed = true;
            gone = true;
            link = null;
            tcp.close(false);
        }
    }

    /** Does what the reactor, or a woken waiter, would. Returns whether there was cause to. */
    boolean serve() {
        return guarded(this::tryServe);
    }

    private boolean tryServe() {
        if (gone || isPaused) {
            return false;
        }
        boolean tcpReady = (StreamFlags.neededEvents(stream.flags()) & tcp.ready()) != 0;
        boolean hasCause = tcpReady || isWoken || environment.now >= stream.deadline();
        isWoken = false;
        if (tcpReady) {
            stream.serve();
        } else if (hasCause) {
            stream.poll();
        } else if (hasLink() && environment.now >= sweepAt) {
            forbidLostWakeUp();
        }
        if (hasLink() && environment.now >= sweepAt) {
            hasCause = true;
            sweepAt = environment.now + Simulation.SWEEP_NANOS;
            stream.checkLink(1);
        }
        if (closed) {
            finish(stream.ending());
        } else if (hasCause) {
            armIfAsleep();
        }
        return hasCause;
    }

    /** The check of a link would make up for one, a quarter of a second late. */
    private void forbidLostWakeUp() {
        if (closed || environment.hasFaults() || !driver().owesNoWakeUp()) {
            return;
        }
        forbid(protocol.end() == null && link.takeControl(new ControlFrame()), "nobody was told of a control frame");
        boolean mayMissBytes = readerAsleep && !wasReadable && link.hasBytes();
        // A pipe's reader wakes its writer only now and then, but always when it has read everything.
        boolean mayMissRoom = sleepsFor(StreamFlags.WRITABLE)
                && link.written() > 0
                && (link.link.channel.kind() == LinkKind.RDMA || link.consumedByPeer() == link.written());
        stream.poll();
        if (hasLink() && !isWoken) {
            forbid(mayMissBytes && stream.available() > 0, "a reader's wake-up was lost");
            forbid(mayMissRoom && (stream.flags() & StreamFlags.WRITABLE) != 0, "a writer's wake-up was lost");
        }
    }

    private void wake() {
        isWoken = true;
    }

    private SimulatedLink driver() {
        return (SimulatedLink) link.link.waits;
    }

    private boolean sleepsFor(int event) {
        return (event == StreamFlags.READABLE ? readerAsleep : writerAsleep) && (stream.flags() & event) == 0;
    }

    private void armIfAsleep() {
        if (hasLink() && (sleepsFor(StreamFlags.READABLE) || sleepsFor(StreamFlags.WRITABLE))) {
            armAndPoll();
        }
        wasReadable = (stream.flags() & StreamFlags.READABLE) != 0;
    }

    /** A waiter polls after arming, for what came just before. */
    private void armAndPoll() {
        for (int event : new int[] {StreamFlags.READABLE, StreamFlags.WRITABLE}) {
            if (sleepsFor(event)) {
                driver().await(link, event, waiter, this::wake);
            }
        }
        if (!allowsFastPath() || !FastPath.poll(link)) {
            stream.poll();
        }
    }
}
