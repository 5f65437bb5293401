package io.rdmasock.core.link.pipe;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.ScriptedError;
import io.rdmasock.core.link.ByteQueue;
import io.rdmasock.core.link.FileSource;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Sink;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.link.pipe.FakeLink.Call;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.UnaryOperator;

/**
 * One end of a stream on a {@link FakeLink}. It passes each call on to a real pipe. A test can hold back what arrives,
 * make a call throw, and see what was sent. The methods that a connection calls allocate nothing.
 */
public final class ScriptedStream extends LinkStream {
    private static final int ALL = Integer.MAX_VALUE;

    public final FakeLink fake;
    public final ScriptedStream peer;
    final PipeStream pipe;

    private final AtomicIntegerArray sentByType = new AtomicIntegerArray(Byte.MAX_VALUE);
    private final AtomicInteger controlsSent = new AtomicInteger();
    private final AtomicInteger controlsTaken = new AtomicInteger();
    private final AtomicInteger closes = new AtomicInteger();
    private volatile int visibleControls = ALL;
    private volatile Runnable beforeMark = () -> {};
    private volatile int firstCountedOffset = -1;
    private volatile boolean wasUsedAfterClose;

    ScriptedStream(PipeStream pipe, PipeStream peersPipe) {
        this(pipe, own -> new ScriptedStream(peersPipe, unused -> own));
    }

    private ScriptedStream(PipeStream pipe, UnaryOperator<ScriptedStream> peerOf) {
        super(pipe.link, pipe.number);
        this.pipe = pipe;
        fake = (FakeLink) pipe.link.channel;
        quickWriteBytes = pipe.quickWriteBytes;
        pipe.onWake(this::wakeWaiters);
        pipe.onNews(this::notifyOwner);
        peer = peerOf.apply(this);
    }

    /** Keeps this end from seeing the bytes and frames that arrive from now on, as if its process were paused. */
    public void holdFrames() {
        visibleControls = peer.controlsSent.get();
    }

    public void deliverFrames() {
        visibleControls = ALL;
        pipe.notifyOwner();
    }

    private boolean isHolding() {
        return visibleControls != ALL;
    }

    private boolean maySeeControl() {
        return controlsTaken.get() < visibleControls;
    }

    /** The action runs when this end is about to send MARK, by which time the stream's check is all but over. */
    public void beforeMark(Runnable action) {
        beforeMark = action;
    }

    /** Fails this end of the link, and has the reactor report it. */
    public void fail() {
        link.fail(FallbackCause.of(Reason.LINK_FAILED));
    }

    /** The next such call throws a {@link ScriptedError}, and has no other effect. */
    public void throwOnce(Call call) {
        fake.throwOnce(call);
    }

    /** Takes back the wish for bytes, as the peer's write does. */
    public void disarm() {
        pipe.arm(POLLIN, NO_BELL, false);
    }

    /** Whether the peer's next write would wake a thread or ring a bell. */
    public boolean isArmed() {
        return pipe.sleepToken(POLLIN) % PipeStream.WISH_STEP != 0;
    }

    public int countSent(FrameType type) {
        return sentByType.get(type.code);
    }

    public boolean hasSent(FrameType type) {
        return countSent(type) > 0;
    }

    /** For a thread that has seen the write return, or its bytes arrive. */
    public boolean hasSentPayload() {
        return pipe.written() > 0;
    }

    /** The TCP offset in the first COUNT that this end sent, or -1. */
    public int firstCountedOffset() {
        return firstCountedOffset;
    }

    public int closes() {
        return closes.get();
    }

    public boolean wasUsedAfterClose() {
        return wasUsedAfterClose;
    }

    private void enter(Call call) {
        if (closes.get() > 0) {
            wasUsedAfterClose = true;
        }
        fake.enter(call);
    }

    @Override
    public void sendControl(FrameType type, long first, long second, long third) {
        enter(Call.SEND);
        if (type == FrameType.MARK && !hasSent(type)) {
            beforeMark.run();
        } else if (type == FrameType.COUNT && !hasSent(type)) {
            firstCountedOffset = (int) first;
        }
        pipe.sendControl(type, first, second, third);
        controlsSent.incrementAndGet();
        sentByType.incrementAndGet(type.code);
    }

    @Override
    public boolean takeControl(ControlFrame frame) {
        enter(Call.OTHER);
        boolean isTaken = maySeeControl() && pipe.takeControl(frame);
        controlsTaken.addAndGet(isTaken ? 1 : 0);
        return isTaken;
    }

    @Override
    public void poll() {
        enter(Call.POLL);
        if (!isHolding()) {
            pipe.poll();
        }
    }

    @Override
    public void readAhead(ByteQueue queue) {
        poll();
        read(queue, Long.MAX_VALUE);
    }

    @Override
    public boolean hasBytes() {
        return isHolding() ? pipe.unread() > 0 : pipe.hasBytes();
    }

    @Override
    public boolean mayHaveNews(int events) {
        return maySeeControl() && pipe.mayHaveNews(events);
    }

    @Override
    public boolean needsAttention() {
        return maySeeControl() && pipe.needsAttention();
    }

    @Override
    public FallbackCause failure() {
        return maySeeControl() ? pipe.failure() : link.failure();
    }

    @Override
    protected int sleepToken(int event) {
        return pipe.sleepToken(event);
    }

    @Override
    public void close() {
        enter(Call.CLOSE);
        pipe.close();
        closes.incrementAndGet();
    }

    @Override
    public long write(Source source) {
        enter(Call.SEND);
        return pipe.write(source);
    }

    @Override
    public int write(FileSource file) {
        enter(Call.SEND);
        return pipe.write(file);
    }

    @Override
    public boolean tryWrite(byte[] bytes, int offset, int length) {
        enter(Call.SEND);
        return pipe.tryWrite(bytes, offset, length);
    }

    @Override
    public boolean tryWrite(ByteBuffer buffer, int position, int length) {
        enter(Call.SEND);
        return pipe.tryWrite(buffer, position, length);
    }

    @Override
    public boolean tryWrite(Source source, int length) {
        enter(Call.SEND);
        return pipe.tryWrite(source, length);
    }

    @Override
    public boolean hasRoom() {
        enter(Call.OTHER);
        return pipe.hasRoom();
    }

    @Override
    public void allowWrites() {
        enter(Call.OTHER);
        pipe.allowWrites();
    }

    @Override
    public void limitWindow(long bytes) {
        enter(Call.OTHER);
        pipe.limitWindow(bytes);
    }

    @Override
    public long written() {
        return pipe.written();
    }

    @Override
    public long consumedByPeer() {
        enter(Call.OTHER);
        return pipe.consumedByPeer();
    }

    @Override
    public long takeBack(ByteQueue replay) {
        enter(Call.OTHER);
        return pipe.takeBack(replay);
    }

    @Override
    public boolean isAcknowledged() {
        enter(Call.OTHER);
        return pipe.isAcknowledged();
    }

    @Override
    public boolean outlivesWriter() {
        return pipe.outlivesWriter();
    }

    @Override
    public long unread() {
        return pipe.unread();
    }

    @Override
    public long consumed() {
        return pipe.consumed();
    }

    @Override
    public long read(Sink sink, long limit) {
        enter(Call.OTHER);
        return pipe.read(sink, limit);
    }

    @Override
    public int read(ByteBuffer buffer) {
        enter(Call.OTHER);
        return pipe.read(buffer);
    }

    @Override
    public Reason review() {
        enter(Call.OTHER);
        return pipe.review();
    }

    @Override
    public Traffic traffic() {
        return pipe.traffic();
    }

    @Override
    public void arm(int event, int bell, boolean hasSleeper) {
        enter(Call.ARM);
        pipe.arm(event, bell, hasSleeper);
    }
}
