package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.FileSource;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Sink;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.metrics.Backlog;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Resume;
import org.jspecify.annotations.Nullable;

/**
 * One end of a TCP connection whose bytes may move onto a link and back. It never blocks, reads no clock and has no
 * thread. Its holder calls it under one lock, and after each call acts on {@link #flags} and {@link #deadline}.
 *
 * <p>Only {@link #prepare} allocates on the heap. If any other method throws, its step may be half
 * done, and the holder must call {@link #abort} and nothing else.
 */
public final class StreamProtocol {
    public static final long NEVER = Long.MAX_VALUE;

    /** Nothing can be transferred now. */
    public static final int WOULD_BLOCK = -2;

    /** The caller is to use the TCP socket itself, and then say how many bytes that moved. */
    public static final int PLAIN = -10;

    /** A move is under way; the caller is to try the write again shortly. */
    public static final int HELD = -11;

    /** The operation fails with {@link #error}. */
    public static final int FAILED = -12;

    private static final FallbackCause TCP_BROKE = new FallbackCause(Reason.LINK_FAILED, "the TCP connection broke");

    /** Tells the holder of the end of a link. */
    public interface Events {
        /** The stream is done with its end on the link, which is the holder's to close. */
        void linkEnded(LinkStream link, FallbackCause why, boolean proven);
    }

    /** What is left to do for a stream that the application has closed. */
    public enum Ending {
        LINGER,
        CLOSE,
        RESET
    }

    private final CountingTcp tcp;
    private final Environment environment;
    private final StreamConfig config;
    private final Events events;
    private final Inbound inbound;
    private final Outbound outbound;

    private @Nullable LinkProtocol linkProtocol;

    private long markAgainAt = NEVER;
    private int error;
    private boolean exited;

    private boolean inputShutPending;
    private boolean shutBothWaysOnLink;
    private @Nullable Reason barred;

    public StreamProtocol(Tcp socket, Environment environment, StreamConfig config, Events events) {
        this.environment = environment;
        this.config = config;
        this.events = events;
        tcp = new CountingTcp(socket);
        inbound = new Inbound(tcp, environment);
        outbound = new Outbound(tcp, environment);
    }

    /** Returns a count of bytes, {@link #WOULD_BLOCK}, {@link #PLAIN}, {@link #FAILED}, or {@link #HELD} if it may wait. */
    @NotInlined
    public long write(Source source, boolean mayWait) {
        if (exited) {
            return mayWait ? HELD : WOULD_BLOCK;
        }
        progress(true);
        if (tcp.hasError()) {
            return fail(tcp.takeError());
        }
        if (outbound.isOnLink()) {
            sendHeartbeatIfDue();
            long taken = outbound.write(source);
            return taken > 0 ? taken : WOULD_BLOCK;
        }
        long withResume = outbound.route() == Outbound.Route.RESUME_DUE ? outbound.resumeFor(source) : 0;
        if (withResume > 0) {
            return withResume;
        }
        if (!outbound.isPlain()) {
            return outbound.isShut() ? fail(Tcp.BROKEN_PIPE) : WOULD_BLOCK;
        }
        if (linkProtocol == null) {
            return PLAIN;
        }
        if (linkProtocol.isCommitDue()) {
            // TCP has no room for COMMIT. If writes went ahead of it, a stream that keeps TCP full would never move.
            return WOULD_BLOCK;
        }
        long result = linkProtocol.admitsPlainWrite(source.remaining(), mayWait) ? PLAIN : HELD;
        CountSender counter = counter();
        if (result == PLAIN && counter != null) {
            result = counter.write(source, mayWait, linkProtocol.move.plainRoom(tcp.bytesWritten));
        }
        return result == HELD && !mayWait ? WOULD_BLOCK : result;
    }

    private @Nullable CountSender counter() {
        return linkProtocol == null ? null : linkProtocol.counter();
    }

    private void sendHeartbeatIfDue() {
        if (linkProtocol != null) {
            linkProtocol.heartbeat.sendIfDue(outbound);
        }
    }

    /** Returns a count of bytes, {@link #WOULD_BLOCK}, or 0 if the next bytes have to go through the other write. */
    @NotInlined
    public long write(FileSource file) {
        progress(true);
        if (exited || tcp.hasError() || outbound.route() != Outbound.Route.LINK) {
            return 0;
        }
        sendHeartbeatIfDue();
        long taken = outbound.write(file);
        return taken > 0 || outbound.isWritable() ? taken : WOULD_BLOCK;
    }

    /**
     * Has to follow the writes of a {@link DirectSource}, until it returns true. After false, the caller waits for
     * {@link StreamFlags#WRITABLE}.
     *
     * @param isUrgent whether the caller can't wait. The link is then given up if its device still needs the buffer.
     */
    public boolean endZeroCopy(boolean isUrgent) {
        progress(true);
        // A direction that has left the link shows no more of its events.
        boolean isOver = linkProtocol == null || linkProtocol.link.endZeroCopy(isUrgent || !outbound.isOnLink());
        outbound.updateSendBlocked();
        return isOver;
    }

    /** The most that a write may put on TCP after {@link #PLAIN}. The rest has to go through {@link #write} again. */
    public long plainRoom() {
        CountSender counter = counter();
        long room = linkProtocol == null ? Long.MAX_VALUE : linkProtocol.move.plainRoom(tcp.bytesWritten);
        return counter == null ? room : Math.min(room, counter.plainRoom());
    }

    public void wrotePlain(long count) {
        tcp.bytesWritten += count;
        CountSender counter = counter();
        if (counter != null) {
            counter.wrotePlain();
        }
        if (linkProtocol != null) {
            progress(false);
        }
    }

    /** Returns a count of bytes, -1 for the end, {@link #WOULD_BLOCK}, {@link #PLAIN} or {@link #FAILED}. */
    @NotInlined
    public long read(Sink sink) {
        // With enough at hand, a look at the link would only pull away the cache line that the peer is writing.
        if (inbound.unreadBytes() < sink.remaining()) {
            progress(true);
        }
        long count = inbound.read(sink);
        if (count > 0) {
            if (linkProtocol != null && (linkProtocol.peerLeft() || inbound.hasWholeResume())) {
                // The link may have been kept only for these bytes.
                progress(true);
            }
            return count;
        }
        if (inbound.route() == Inbound.Route.FAILED) {
            return endOfBrokenStream(inbound.failure());
        }
        return inbound.isPlain() ? PLAIN : WOULD_BLOCK;
    }

    /** Takes the result of a plain read, with -1 for the end, and returns it or {@link #FAILED}. */
    public long readPlain(long result) {
        tcp.bytesRead += Math.max(result, 0);
        if (result == -1 && (tcp.hasError() || inbound.isInReplay())) {
            return endOfBrokenStream(Tcp.RESET);
        }
        return result;
    }

    /** The kernel's own error comes first, even if it was a write of the agent's that took it. */
    private int endOfBrokenStream(int otherwise) {
        if (tcp.hasError()) {
            return fail(tcp.takeError());
        }
        return tcp.hasReportedAbort() ? -1 : fail(otherwise);
    }

    /** For a call that bypasses {@link #write}: the errno that the agent has taken from the kernel in its place, or 0. */
    public int takeError() {
        return -tcp.takeError();
    }

    private int fail(int negatedErrno) {
        error = -negatedErrno;
        return FAILED;
    }

    /** The errno behind the last {@link #FAILED}. */
    public int error() {
        return error;
    }

    /** The unread bytes that the agent holds. The kernel's count adds to it if {@link #readsFromTcp}. */
    public long available() {
        progress(true);
        return inbound.unreadBytes();
    }

    public boolean readsFromTcp() {
        return inbound.route() == Inbound.Route.TCP;
    }

    /** Why the stream will never take a link again, if so. */
    public @Nullable Reason barred() {
        return barred;
    }

    /** Allocates the state for a link. The stream is unchanged if this throws, and if the result is never attached. */
    public LinkProtocol prepare(LinkStream link, LinkParameters parameters) {
        environment.prepare();
        inbound.prepareForMoves();
        outbound.prepareForMoves();
        return new LinkProtocol(link, parameters, inbound, outbound, tcp, environment, config);
    }

    public void attach(LinkProtocol opened) {
        linkProtocol = opened;
        // The new link shows that the peer is there.
        outbound.resume();
        opened.start();
        if (inbound.shut) {
            opened.refuseInbound();
        }
        if (outbound.isShut()) {
            endOutbound(opened);
        }
        progress(true);
    }

    /** Acts on frames that have arrived, and on time that has passed. */
    public void poll() {
        progress(true);
    }

    /** Acts on frames, on time, and on the TCP socket, which may be ready. */
    public void serve() {
        // Frames first: a peer that died has left its last bytes there, and a FIN or a reset on TCP.

        progress(true);
        inbound.pollTcp();
        progress(false);
    }

    /** Leaves a link that serves the stream badly or not at all, this many quarters of a second after the last check. */
    public void checkLink(int periods) {
        progress(true);
        if (linkProtocol == null || linkProtocol.leaving != null) {
            return;
        }
        linkProtocol.heartbeat.review(environment.now());

        Reason reason = linkProtocol.watchdog.check(environment.now(), periods);
        if (reason != null) {
            leave(FallbackCause.of(reason));
        } else {
            progress(false);
        }
    }

    @NotInlined
    private void progress(boolean pollFirst) {
        LinkProtocol current = linkProtocol;
        if (current != null && pollFirst) {
            current.poll();
        }
        if (pollFirst && inbound.expectsTcp()) {
            inbound.pollTcp();
            inbound.releasePrefixIfDue();
        }
        if (outbound.tcpSendQueueBytes() > 0) {
            outbound.flush();
        }
        if (current != null) {
            advance(current);
        }
        if (inputShutPending && inbound.isFreeOfAgentBytes()) {
            inputShutPending = false;
            tcp.socket.shutdownInput();
            if (shutBothWaysOnLink && outbound.tcpSendQueueBytes() == 0 && tcp.socket.isDelivered()) {
                // Bytes after the replay were written after the application's shutdown, and arrived before the
                // kernel's.
                tcp.socket.resetIfUnread();
            }
        }
    }

    @NotInlined
    private void advance(LinkProtocol current) {
        current.advanceCheck();
        FallbackCause end = current.end();
        if (current.leaving != null) {
            finishLeavingIfDue(current);
        } else if (end != null) {
            leave(end);
        } else if (inbound.hasTcpBroken()) {
            leave(TCP_BROKE);
        } else if (current.isFinished()) {
            leave(FallbackCause.of(Reason.CLOSED));
        } else if (current.link.lacksQueueRoom()) {
            leave(FallbackCause.of(Reason.MAX_QUEUED));
        } else {
            current.announceIfDue();
            current.commitIfDue();
            if (outbound.isSendBlocked()) {
                outbound.updateSendBlocked();
            }
            markAgainAt = current.end() == null ? current.markIfDue() : 0;
            if (current.move.isAtLimit(tcp.bytesWritten)) {
                markAgainAt = Math.min(markAgainAt, current.move.reviewLimit(environment.now()));
            }
        }
    }

    /**
     * Moves this end's direction back to TCP, and asks the peer to do the same. The stream keeps the link until the peer
     * has stopped writing to it, since the peer counts those bytes as delivered.
     */
    public void leave(FallbackCause why) {
        LinkProtocol current = linkProtocol;
        if (current == null) {
            return;
        }
        current.poll();
        boolean isNews = current.leaving == null;
        if (isNews) {
            current.leaving = why;
            markAgainAt = NEVER;
            takeBackFrom(current, why);
        }
        if (isNews || inbound.closed) {
            current.link.sendControl(
                    FrameType.BYE, why.reason().number(), inbound.closed ? 1 : 0, current.link.written());
        }
        outbound.flush();
        finishLeavingIfDue(current);
    }

    private void takeBackFrom(LinkProtocol current, FallbackCause why) {
        if (current.end() != null && !current.peerClosed()) {
            // No ABORT can reach the peer any more. See Limits in docs/protocol.md for a stream short of the offset.
            current.commitIfDue();
        }
        current.endOutbound();
        current.refuseInbound();
        boolean isBarred = current.endCheck();
        if (inbound.closed && !current.isProven()) {
            // The second part of a write that the agent has split must not wait for an ACK, since a reset would drop
            // it.
            tcp.socket.disableNagle();
        }
        if (barred == null && (isBarred || (current.parameters.connector() && why.reason() == Reason.OTHER_STREAM))) {
            barred = why.reason();
        }
        if (outbound.isOnLink()) {
            outbound.takeBack(current.peerClosed(), inbound.closed || current.peerClosed() || mayPeerHaveBacklog(why));
        }
    }

    /**
     * A reset would drop the bytes that the kernel of a peer that has gone has yet to send. A peer whose application
     * wants the plain socket is there, and waits for RESUME.
     */
    private boolean mayPeerHaveBacklog(FallbackCause why) {
        return why.reason() != Reason.DESCRIPTOR_PASSED
                && why.reason() != Reason.SPLICE
                && (inbound.isInReplay() || inbound.hasReadPastReplay() || tcp.socket.unreadBytes() > Resume.BYTES);
    }

    private void finishLeavingIfDue(LinkProtocol current) {
        inbound.peerClosed |= current.peerClosed();
        boolean hasPeerStopped = current.peerLeft() ? inbound.mayDetach() : current.end() != null;
        if (!inbound.closed && (current.isInflowOpen() ? !hasPeerStopped : inbound.isAboutToFindCommit())) {
            return;
        }
        inbound.detach();
        if (current.peerClosed()) {
            barred = Reason.CLOSED;
        }
        linkProtocol = null;
        events.linkEnded(current.link, requireNonNull(current.leaving), current.isProven());
        if (inbound.expectsTcp()) {
            inbound.pollTcp();
        }
    }

    /**
     * Moves back to TCP, and takes no link again. Plain writes may follow once {@link StreamFlags#PLAIN_WRITE} is set.
     */
    public void stayOnTcp(Reason reason) {
        barred = reason;
        leave(FallbackCause.of(reason));
    }

    /** Lets bytes that bypass {@link #write} follow all that it took. */
    public void resumeForKernelCalls(Reason reason) {
        stayOnTcp(reason);
        outbound.resume();
    }

    /** After {@link #resumeForKernelCalls}: the poll events of the directions with which the agent is done. */
    public int directionsLeftToKernel() {
        return (inbound.isPlain() && !inbound.isInReplay() ? StreamFlags.READABLE : 0)
                | (outbound.isPlain() ? StreamFlags.WRITABLE : 0);
    }

    public void shutdownOutput() {
        progress(true);
        if (linkProtocol != null) {
            outbound.takeBack(false, true);
            endOutbound(linkProtocol);
        }
        outbound.shutdown(true);
        progress(false);
        leaveIfShutBothWays();
    }

    /** The kernel answers bytes for such a socket with a reset, so they have to reach it. */
    private void leaveIfShutBothWays() {
        if (inbound.shut && outbound.isShut()) {
            shutBothWaysOnLink |= linkProtocol != null && inbound.route() == Inbound.Route.LINK;
            stayOnTcp(Reason.CLOSED);
        }
    }

    /** For a stream that is nothing but TCP, whose holder tells the kernel itself. */
    public void outputWasShut() {
        tcp.hasSentFin = true;
        outbound.shutdown(false);
    }

    public void inputWasShut() {
        inbound.shut = true;
    }

    private static void endOutbound(LinkProtocol current) {
        if (current.move.step() != MoveSender.Step.OVER) {
            current.endOutbound();
            current.link.sendControl(FrameType.LEFT, 0, 0, current.link.written());
        }
    }

    /** The kernel is told only when the agent has no more to read, because the shutdown would end those reads too. */
    public void shutdownInput() {
        serve();
        inbound.shut = true;
        inputShutPending = true;
        if (linkProtocol != null) {
            linkProtocol.refuseInbound();
        }
        leaveIfShutBothWays();
        progress(true);
    }

    /**
     * The application has closed.
     *
     * @param abortive whether it set a linger time of zero
     */
    public Ending close(boolean abortive) {
        progress(true);
        inbound.closed = true;
        inputShutPending = false;
        inbound.pollTcp();
        boolean resets = abortive || inbound.unreadBytes() > 0;
        if (linkProtocol != null) {
            // This comes first, or a GO that is on its way would put the direction on the link after its RESUME.
            linkProtocol.endOutbound();
        }
        stayOnTcp(Reason.CLOSED);
        outbound.shutdown(!resets);
        return resets ? Ending.RESET : ending();
    }

    /** For a closed stream, after {@link #serve}. */
    public Ending ending() {
        if (inbound.unreadBytes() > 0) {
            return Ending.RESET;
        }
        return isSafeToClose() ? Ending.CLOSE : Ending.LINGER;
    }

    public boolean isSafeToClose() {
        // Bytes of the peer's agent that reach a closed socket make the kernel reset it, and drop its unsent tail.
        return outbound.tcpSendQueueBytes() == 0 && (inbound.isFreeOfAgentBytes() || tcp.socket.isDelivered());
    }

    /** The bytes on their way over the link that the peer's application is not known to have read. */
    public long unconsumedBytes() {
        return outbound.unconsumedBytes();
    }

    /** Whether the agent holds bytes that the application has not read. */
    public boolean hasUnreadBytes() {
        return inbound.unreadBytes() > 0;
    }

    /** The bytes that wait for room on TCP. */
    public long tcpSendQueueBytes() {
        return outbound.tcpSendQueueBytes();
    }

    /** The process is about to end, which will close the socket. */
    public void exit() {
        inbound.closed |= linkProtocol != null;
        stayOnTcp(Reason.EXITED);
        outbound.prepareForFin();
    }

    /**
     * The last call before the process ends. A RESUME that comes from now on would turn the socket's end into a reset,
     * so the FIN goes ahead of it, and later writes are held for good.
     */
    public Ending finishExit() {
        if (inbound.unreadBytes() > 0) {
            return Ending.RESET;
        }
        if (!inbound.isFreeOfAgentBytes() && !outbound.isShut() && !tcp.socket.resetsOnClose()) {
            exited = true;
            outbound.shutdown(true);
        }
        return Ending.CLOSE;
    }

    /**
     * Resets the connection and gives up the link and the queues, whatever state they are in. Neither a FIN nor a
     * queued byte is sent. If this throws, it may be called again.
     */
    public void abort() {
        barred = Reason.INTERNAL_ERROR;
        tcp.socket.reset();
        LinkProtocol current = linkProtocol;
        if (current != null) {
            // Other streams may be waiting for the turn of its cut.
            current.endCheck();
            linkProtocol = null;
            events.linkEnded(current.link, FallbackCause.of(Reason.INTERNAL_ERROR), current.isProven());
        }
        discard();
    }

    /** Frees the queues, after the socket has been closed. */
    public void discard() {
        inbound.discard();
        outbound.discard();
    }

    /**
     * Keeps the agent's bytes off TCP until {@link #connectWasSeen}. If the peer closed at once they would draw a reset,
     * and the kernel would report that as a failure of the connect.
     */
    public void awaitConnect() {
        outbound.isConnecting = true;
    }

    /** The application has asked the kernel how its connect ended. */
    public void connectWasSeen() {
        if (outbound.isConnecting) {
            outbound.isConnecting = false;
            progress(false);
        }
    }

    /** Says that a thread starts or stops waiting for these poll events on the TCP socket alone. */
    public void waitingInKernel(int pollEvents, boolean waiting) {
        if ((pollEvents & StreamFlags.READABLE) != 0) {
            inbound.readerInKernel = waiting;
        }
        if ((pollEvents & StreamFlags.WRITABLE) != 0) {
            outbound.writerInKernel = waiting;
        }
    }

    /** See {@link StreamFlags}. */
    @NotInlined
    public int flags() {
        int flags = 0;
        if (inbound.isPlain()) {
            flags |= StreamFlags.PLAIN_READ;
        } else if (inbound.route() == Inbound.Route.FAILED || inbound.shut) {
            flags |= StreamFlags.READABLE | StreamFlags.READ_HANG_UP;
        } else if (inbound.unreadBytes() > 0) {
            flags |= StreamFlags.READABLE | (readsFromTcp() ? StreamFlags.READ_AHEAD_OF_TCP : 0);
        }
        if (outbound.isPlain()) {
            CountSender counter = counter();
            boolean isHeldBack = (linkProtocol != null && linkProtocol.move.isAtLimit(tcp.bytesWritten))
                    || (counter != null && counter.refusesWrites());
            flags |= isHeldBack ? 0 : StreamFlags.PLAIN_WRITE;
        } else if (outbound.isWritable()) {
            flags |= StreamFlags.WRITABLE;
        }
        if (inbound.wantsTcp()) {
            flags |= StreamFlags.NEEDS_TCP_READ;
        }
        if (outbound.tcpSendQueueBytes() > 0 || (linkProtocol != null && linkProtocol.isCommitDue())) {
            flags |= StreamFlags.NEEDS_TCP_WRITE;
        }
        if (linkProtocol != null) {
            flags |= StreamFlags.LINKED | (inbound.expectsTcp() ? StreamFlags.EXPECTS_TCP : 0);
            if (linkProtocol.allowsFastPath()
                    && outbound.allowsFastPath()
                    && inbound.allowsFastPath()
                    && !inbound.shut
                    && !tcp.hasError()) {
                flags |= StreamFlags.FAST_PATH;
            }
        }
        return flags;
    }

    /** When {@link #poll} is due at the latest, or {@link #NEVER}. */
    public long deadline() {
        CountSender counter = counter();
        long ofLink = linkProtocol == null ? NEVER : linkProtocol.link.deadline();
        long ofMoves = Math.min(markAgainAt, counter == null ? NEVER : counter.deadline());
        return Math.min(Math.min(ofLink, ofMoves), inbound.deadline());
    }

    /** What the present link has carried, or null without one that is proven. */
    public @Nullable Traffic traffic() {
        return linkProtocol != null && linkProtocol.isProven() ? linkProtocol.link.traffic() : null;
    }

    /** Why this end has left the link that it still reads, if it has. */
    public @Nullable FallbackCause leaving() {
        return linkProtocol == null ? null : linkProtocol.leaving;
    }

    /** Whether the stream has a link whose peer has proved itself. */
    public boolean isProven() {
        return linkProtocol != null && linkProtocol.isProven();
    }

    public void timeRoundTrip() {
        if (linkProtocol != null && linkProtocol.isProven()) {
            linkProtocol.roundTrip.start(environment.now());
        }
    }

    public boolean isTimingRoundTrip() {
        return linkProtocol != null && linkProtocol.roundTrip.isRunning(environment.now());
    }

    public Backlog backlog() {
        // Bytes stay on the link after this end has left it. A replay repeats some of them.
        long onLink = linkProtocol == null ? 0 : linkProtocol.link.written() - linkProtocol.link.consumedByPeer();
        return new Backlog(
                Math.max(onLink, outbound.tcpSendQueueBytes()),
                inbound.unreadBytes(),
                outbound.blockedNanos(),
                linkProtocol == null ? 0 : linkProtocol.roundTrip.nanos(environment.now()));
    }

    /** This and {@link #tcpBytesRead} count the agent's own bytes too, except heartbeats, which a busy link sends. */
    public long tcpBytesWritten() {
        return tcp.bytesWritten - tcp.heartbeatsWritten;
    }

    public long tcpBytesRead() {
        return tcp.bytesRead - tcp.heartbeatsRead;
    }
}
