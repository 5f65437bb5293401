package io.rdmasock.core.stream;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.handshake.MoveSender;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stats.Traffic;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One end of a TCP connection whose bytes may move onto a link and back. It never blocks, reads no clock and has no
 * thread: its holder calls it under one lock, and after each call acts on {@link #signals} and {@link #deadline}.
 */
public final class Stream {
    public static final long NEVER = Long.MAX_VALUE;

    /** Nothing can be transferred now. */
    public static final int WOULD_BLOCK = -2;

    /** The caller is to use the TCP socket itself, and then say how many bytes that moved. */
    public static final int PLAIN = -10;

    /** A move is under way; the caller is to try the write again shortly. */
    public static final int HELD = -11;

    /** The operation fails with {@link #error}. */
    public static final int FAILED = -12;

    /** What the holder has to know as it happens. */
    public interface Events {
        /** The stream is done with the link, which is the holder's to close. */
        void linkEnded(Link link, Cause why, Traffic traffic, boolean proven);
    }

    /** What is left to do for a stream that the application has closed. */
    public enum Ending {
        LINGER,
        CLOSE,
        RESET
    }

    private final Wire wire;
    private final Host host;
    private final Tuning tuning;
    private final Events events;
    private final Inbound inbound;
    private final Outbound outbound;

    private @Nullable Session session;
    private @Nullable Watchdog watchdog;
    private long markAgainAt = NEVER;
    private int error;
    private boolean exited;
    private boolean inputShut;
    private boolean inputShutPending;
    private boolean shutBothWaysOnLink;
    private @Nullable Reason barred;

    public Stream(Tcp tcp, Host host, Tuning tuning, Events events) {
        this.host = host;
        this.tuning = tuning;
        this.events = events;
        wire = new Wire(tcp);
        inbound = new Inbound(wire, host);
        outbound = new Outbound(wire, host);
    }

    /** Returns a count of bytes, {@link #WOULD_BLOCK}, {@link #PLAIN}, {@link #HELD} or {@link #FAILED}. */
    public long write(Source source) {
        if (exited) {
            return HELD;
        }
        progress(true);
        if (wire.hasError()) {
            return fail(wire.takeError());
        }
        outbound.wakeIfReset();
        if (outbound.route() != Outbound.Route.TCP) {
            long taken = outbound.write(source);
            if (outbound.isStarved()) {
                progress(false);
            }
            return taken > 0 ? taken : WOULD_BLOCK;
        }
        if (!outbound.isPlain()) {
            return outbound.isShut() ? fail(Tcp.BROKEN_PIPE) : WOULD_BLOCK;
        }
        return session != null && session.holdsWrite() ? HELD : PLAIN;
    }

    public void wrotePlain(long count) {
        wire.bytesWritten += count;
        if (session != null) {
            progress(false);
        }
    }

    /** Returns a count of bytes, {@link #WOULD_BLOCK}, {@link #PLAIN} or {@link #FAILED}. */
    public long read(Sink sink) {
        // With enough at hand, a look at the link would only pull away the cache line that the peer is writing.
        if (inbound.unreadBytes() < sink.remaining() || (session != null && session.hasPendingControl())) {
            progress(true);
        }
        long count = inbound.read(sink);
        if (count > 0) {
            if (session != null) {
                session.frames.flush();
            }
            return count;
        }
        if (inbound.route() == Inbound.Route.FAILED) {
            wire.takeError();
            return fail(inbound.failure());
        }
        return inbound.isPlain() ? PLAIN : WOULD_BLOCK;
    }

    /** Takes the result of a plain read, with -1 for the end, and returns it or {@link #FAILED}. */
    public long readPlain(long result) {
        wire.bytesRead += Math.max(result, 0);
        return result == -1 && wire.hasError() ? fail(wire.takeError()) : result;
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
        sweepInbound();
        return inbound.unreadBytes();
    }

    public boolean readsFromTcp() {
        return inbound.route() == Inbound.Route.TCP;
    }

    /** Whether a link could be of use. */
    public boolean mayLink() {
        return session == null && barred == null;
    }

    /** Why the stream will never take a link again, if so. */
    public @Nullable Reason barred() {
        return barred;
    }

    public void attach(Link link, Terms terms) {
        Session opened = new Session(link, terms, inbound, outbound, wire, host, tuning);
        session = opened;
        watchdog = new Watchdog(opened, tuning, host.now());
        if (inputShut) {
            opened.refuseInbound();
        }
        if (outbound.isShut() || outbound.route() == Outbound.Route.DORMANT) {
            endOutbound(opened);
        }
        progress(true);
    }

    /** Tells the peer why a new link is not taken. */
    public static void turnAway(Link link, Reason reason) {
        new Frames(link).send(new Control(FrameType.BYE, reason.number(), 0, 0));
    }

    /** Acts on frames that have arrived, and on time that has passed. */
    public void poll() {
        progress(true);
    }

    /** The same, when the TCP socket may be ready too. */
    public void serve() {
        // Frames first: a peer that died has left its last bytes there, and a FIN or a reset on TCP.
        progress(true);
        inbound.pollTcp();
        progress(false);
    }

    /** To be called a few times a second while there is a link. */
    public void sweep() {
        sweepInbound();
        Reason reason = watchdog == null ? null : watchdog.check(host.now());
        if (reason != null) {
            leave(Cause.of(reason));
        }
    }

    private void sweepInbound() {
        progress(true);
        if (session != null && session.receiver.isCrowded()) {
            inbound.absorb();
            session.frames.flush();
        }
    }

    private void progress(boolean look) {
        Session current = session;
        if (current != null && look) {
            current.poll();
        }
        if (look && inbound.expectsTcp()) {
            inbound.pollTcp();
        }
        if (outbound.backlogBytes() > 0) {
            outbound.flush();
        }
        if (current != null) {
            advance(current);
        }
        if (inputShutPending && inbound.isSettled()) {
            inputShutPending = false;
            wire.tcp.shutdownInput();
            if (shutBothWaysOnLink && outbound.backlogBytes() == 0 && wire.tcp.isDelivered()) {
                // What follows the replay was written after the shutdown, and has slipped in ahead of the kernel's.
                wire.tcp.resetIfUnread();
            }
        }
    }

    private void advance(Session current) {
        Cause end = current.end();
        if (end != null) {
            leave(end);
        } else if (inbound.route() == Inbound.Route.FAILED) {
            leave(new Cause(Reason.LINK_FAILED, "the TCP connection broke"));
        } else if (current.isSpent()) {
            leave(Cause.of(Reason.CLOSED));
        } else {
            current.commitIfDue();
            outbound.advance();
            if (outbound.isStarved() && current.receiver.isCrowded()) {
                // The credits that the writer waits for can't come while unread payload fills the slots.
                inbound.absorb();
            }
            current.frames.flush();
            markAgainAt = current.markIfDue();
        }
    }

    /** Moves both directions back to TCP and gives up the link, if there is one. */
    public void leave(Cause why) {
        Session current = session;
        if (current == null) {
            return;
        }
        current.poll();
        inbound.detach();
        if (current.end() != null && !current.peerClosed()) {
            // No ABORT can reach the peer any more, and it must not stay armed.
            current.commitIfDue();
        }
        current.endOutbound();
        if (current.peerClosed() && outbound.route() == Outbound.Route.LINK) {
            outbound.sleep();
        } else if (outbound.route() != Outbound.Route.DORMANT) {
            outbound.resume();
        }
        if (current.peerClosed()) {
            barred = Reason.CLOSED;
        }
        current.frames.send(new Control(FrameType.BYE, why.reason().number(), inbound.closed ? 1 : 0, 0));
        session = null;
        watchdog = null;
        markAgainAt = NEVER;
        events.linkEnded(current.frames.link, why, current.traffic, current.isProven());
        if (inbound.expectsTcp()) {
            inbound.pollTcp();
        }
    }

    /** The same for good. Plain writes may follow once {@link Signals#PLAIN_WRITE} is set. */
    public void stayOnTcp(Reason reason) {
        barred = reason;
        leave(Cause.of(reason));
    }

    /** Lets bytes that bypass {@link #write} follow all that it took. */
    public void resumeForUrgentData() {
        stayOnTcp(Reason.URGENT_DATA);
        outbound.resume();
    }

    public void shutdownOutput() {
        progress(true);
        outbound.shutdown(true);
        if (session != null) {
            endOutbound(session);
            progress(false);
        }
        leaveIfShutBothWays();
    }

    /** The kernel answers bytes for such a socket with a reset, so they have to reach it. */
    private void leaveIfShutBothWays() {
        if (inputShut && outbound.isShut()) {
            shutBothWaysOnLink |= session != null && inbound.route() == Inbound.Route.LINK;
            stayOnTcp(Reason.CLOSED);
        }
    }

    /** For a stream that is nothing but TCP, whose holder tells the kernel itself. */
    public void outputWasShut() {
        outbound.shutdown(false);
    }

    public void inputWasShut() {
        inputShut = true;
    }

    private static void endOutbound(Session current) {
        if (current.move.step() != MoveSender.Step.OVER) {
            current.endOutbound();
            current.frames.send(Control.of(FrameType.LEFT));
        }
    }

    /** The kernel hears of it only once the agent has no more to read, since it would end those reads too. */
    public void shutdownInput() {
        serve();
        inputShut = true;
        inputShutPending = true;
        if (session != null) {
            session.refuseInbound();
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
        if (session != null) {
            // First, or a GO that is on its way would put the direction on the link after its RESUME.
            session.endOutbound();
        }
        outbound.shutdown(!resets);
        stayOnTcp(Reason.CLOSED);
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
        return outbound.backlogBytes() == 0 && (inbound.isSettled() || wire.tcp.isDelivered());
    }

    /** The bytes that wait for room on TCP. */
    public long backlogBytes() {
        return outbound.backlogBytes();
    }

    /** The process is about to end, which will close the socket. */
    public void exit() {
        inbound.closed |= session != null;
        stayOnTcp(Reason.EXITED);
    }

    /**
     * The last call before the process ends. A RESUME that comes from now on would turn the socket's end into a reset,
     * so the FIN goes ahead of it, and later writes are held for good.
     *
     * @param abortive whether the application set a linger time of zero; asked only if it matters
     */
    public Ending finishExit(BooleanSupplier abortive) {
        if (inbound.unreadBytes() > 0) {
            return Ending.RESET;
        }
        if (!inbound.isSettled() && !outbound.isShut() && !abortive.getAsBoolean()) {
            exited = true;
            outbound.shutdown(true);
        }
        return Ending.CLOSE;
    }

    /** Frees the queues, after the socket has been closed. */
    public void discard() {
        inbound.discard();
        outbound.discard();
    }

    /** Says that a thread starts or stops waiting for these poll events on the TCP socket alone. */
    public void waitingInKernel(int pollEvents, boolean waiting) {
        if ((pollEvents & Signals.READABLE) != 0) {
            inbound.readerInKernel = waiting;
        }
        if ((pollEvents & Signals.WRITABLE) != 0) {
            outbound.writerInKernel = waiting;
        }
    }

    /** See {@link Signals}. */
    public int signals() {
        int signals = 0;
        if (inbound.isPlain()) {
            signals |= Signals.PLAIN_READ;
        } else if (inbound.unreadBytes() > 0 || inbound.route() == Inbound.Route.FAILED || inputShut) {
            signals |= Signals.READABLE;
        }
        if (outbound.isPlain()) {
            signals |= Signals.PLAIN_WRITE;
        } else if (outbound.isWritable()) {
            signals |= Signals.WRITABLE;
        }
        if (inbound.wantsTcp()) {
            signals |= Signals.NEEDS_TCP_READ;
        }
        if (outbound.backlogBytes() > 0 || (session != null && session.move.receiversNonce() != null)) {
            signals |= Signals.NEEDS_TCP_WRITE;
        }
        if (session != null) {
            signals |= Signals.LINKED;
            if (session.isHandshaking() || session.frames.hasWaitingControls()) {
                signals |= Signals.NEEDS_FRAMES;
            } else if (outbound.hasSpill()) {
                signals |= Signals.NEEDS_FRAMES | Signals.UNHURRIED;
            } else if (session.isCalm() && outbound.isCalm() && inbound.isCalm() && !inputShut && !wire.hasError()) {
                signals |= Signals.CALM;
            }
        }
        return signals;
    }

    /** Only while the stream signals {@link Signals#CALM}. */
    public Cruise cruise() {
        return requireNonNull(session).cruise;
    }

    /** When {@link #poll} is due at the latest, or {@link #NEVER}. */
    public long deadline() {
        return Math.min(markAgainAt, outbound.deadline());
    }

    /** What the present link has carried, or null without one that is proven. */
    public @Nullable Traffic traffic() {
        return session != null && session.isProven() ? session.traffic : null;
    }

    /** Every byte on the TCP socket, the agent's own too. */
    public long tcpBytesWritten() {
        return wire.bytesWritten;
    }

    public long tcpBytesRead() {
        return wire.bytesRead;
    }
}
