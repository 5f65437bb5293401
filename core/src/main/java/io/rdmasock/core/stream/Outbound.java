package io.rdmasock.core.stream;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.handshake.Resume;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The direction from this end's application to the peer.
 *
 * <p>A link holds far less than TCP's buffers, and programs in which both ends write before they read rely on those.
 * So what the link has no room for can wait in the spill. That costs a copy, and so it is used only while the peer
 * has stopped reading.
 */
final class Outbound {
    /** A reader that made room this lately is about to make more. */
    private static final long READER_PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** Small writes run out of slots long before they fill any buffer; up to here they are gathered in the spill. */
    private static final int GATHER_BYTES = 256 << 10;

    private static final int MIN_WRITABLE_BYTES = 64 << 10;

    enum Route {
        TCP,
        /** COMMIT is out and the proof is not back: writes go to the spill. */
        COMMITTED,
        LINK,
        /** The peer has closed. RESUME waits for a write, since on TCP only a write would draw the reset. */
        DORMANT
    }

    private final Wire wire;
    private final Host host;
    private final ByteQueue spill;

    /** What has to go on TCP before any plain write. */
    private final ByteQueue backlog;

    private Route route = Route.TCP;
    private @Nullable LinkSender sender;

    /** The bytes of this move that have left the spill, once there is no sender to ask. */
    private long passedOn;

    private boolean shut;
    private boolean finPending;
    private boolean starved;
    private boolean readerStopped;
    private long readerStopsAt;

    /** Set while a thread waits on the TCP socket alone, which a move would leave waiting for the wrong thing. */
    boolean writerInKernel;

    Outbound(Wire wire, Host host) {
        this.wire = wire;
        this.host = host;
        spill = new ByteQueue(host);
        backlog = new ByteQueue(host);
    }

    Route route() {
        return route;
    }

    boolean isShut() {
        return shut;
    }

    boolean isPlain() {
        return route == Route.TCP && backlog.isEmpty();
    }

    /** Whether the link has all that was written, and room for more. */
    boolean isCalm() {
        return route == Route.LINK && !starved && backlog.isEmpty();
    }

    boolean isStarved() {
        return starved;
    }

    boolean hasSpill() {
        return !spill.isEmpty();
    }

    long backlogBytes() {
        return backlog.remaining();
    }

    /** When a starved writer may use the spill. */
    long deadline() {
        return starved && !readerStopped ? readerStopsAt : Stream.NEVER;
    }

    boolean isWritable() {
        if (route == Route.TCP) {
            return shut && !backlog.isEmpty();
        }
        return !starved || (readerStopped && spillRoom() >= MIN_WRITABLE_BYTES);
    }

    /** Takes what there is room for. Not for a stream that is on TCP. */
    long write(Source source) {
        long wanted = source.remaining();
        long taken = sender != null && spill.isEmpty() ? sender.send(source) : 0;
        updateStarved();
        if (taken < wanted) {
            long rest = wanted - taken;
            long room = spillRoom();
            boolean gathers = Resume.MAX_REPLAY_BYTES - room + rest <= GATHER_BYTES;
            long spilled = sender == null || readerStopped || gathers ? Math.min(rest, room) : 0;
            spill.add(source, spilled);
            taken += spilled;
            updateStarved();
        }
        if (route == Route.DORMANT) {
            resume();
        }
        return taken;
    }

    private long spillRoom() {
        // Bytes can be consumed and not yet acknowledged, or the other way round.
        long onLink = sender == null
                ? 0
                : Math.max(sender.unconsumedBytes(), sender.sentBytes() - sender.acknowledgedBytes());
        return Math.max(0, Resume.MAX_REPLAY_BYTES - onLink - spill.remaining());
    }

    private void updateStarved() {
        starved = sender == null || !spill.isEmpty() || !sender.hasRoom();
        if (starved && !readerStopped) {
            readerStopped = sender == null || host.now() >= readerStopsAt;
        }
    }

    /** Uses the room that the peer's frames have made. */
    void advance() {
        if (starved && sender != null) {
            if (sender.hasRoom()) {
                readerStopped = false;
                readerStopsAt = host.now() + READER_PATIENCE_NANOS;
                sender.send(spill);
            }
            updateStarved();
        }
    }

    void commit(ByteBuffer commit) {
        route = Route.COMMITTED;
        passedOn = 0;
        updateStarved();
        backlog.add(commit);
        flush();
    }

    void go(LinkSender proven) {
        route = Route.LINK;
        sender = proven;
        proven.send(spill);
        updateStarved();
    }

    /** The peer's application has closed, so what it has not read is owed to nobody. */
    void sleep() {
        passedOn = requireNonNull(sender).sentBytes() + spill.remaining();
        spill.clear();
        sender = null;
        starved = false;
        route = Route.DORMANT;
    }

    /** A peer that closed with a reset needs no RESUME, and the next write has to fail as TCP's does. */
    void wakeIfReset() {
        if (route == Route.DORMANT && wire.tcp.isBroken()) {
            route = Route.TCP;
        }
    }

    /** Moves back to TCP, with every byte that the peer's agent has not acknowledged. */
    void resume() {
        if (route == Route.TCP) {
            return;
        }
        if (sender == null) {
            backlog.add(new Resume(passedOn, passedOn + spill.remaining()).encode());
        } else {
            backlog.add(new Resume(sender.acknowledgedBytes(), sender.sentBytes() + spill.remaining()).encode());
            sender.copyUnacknowledged(backlog);
        }
        backlog.add(spill, spill.remaining());
        sender = null;
        starved = false;
        route = Route.TCP;
        flush();
    }

    /** Ends the direction; with {@code fin}, a FIN follows the last byte. */
    void shutdown(boolean fin) {
        finPending |= fin && !shut;
        shut = true;
        if (route == Route.DORMANT) {
            route = Route.TCP;
        }
        resume();
        flush();
    }

    void flush() {
        while (!backlog.isEmpty()) {
            int result = backlog.writeTo(wire);
            if (result == Tcp.WOULD_BLOCK) {
                return;
            }
            if (result < 0) {
                backlog.clear();
            }
        }
        if (finPending) {
            finPending = false;
            wire.tcp.shutdownOutput();
        }
    }

    void discard() {
        backlog.clear();
    }
}
