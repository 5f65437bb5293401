package io.rdmasock.testapps.apps.products.epoll;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.AbstractEpollStreamChannel;
import io.rdmasock.testapps.apps.SeededBytes;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** One end of a connection. It sends one seeded stream, checks that it receives the same, and notes all else. */
final class EpollEnd extends SimpleChannelInboundHandler<ByteBuf> {
    static final SeededBytes STREAM = new SeededBytes(12);

    final AbstractEpollStreamChannel channel;

    /** Owned by the scenario's thread. */
    long sent;

    final AtomicLong received = new AtomicLong();
    private final BlockingQueue<String> events = new LinkedBlockingQueue<>();

    EpollEnd(AbstractEpollStreamChannel channel) {
        this.channel = channel;
    }

    /** The stream's next bytes, in a buffer that is not a copy. */
    ByteBuf next(int length) {
        sent += length;
        return Unpooled.wrappedBuffer(STREAM.piece(sent - length, length, true));
    }

    /** Writes in pieces of 64 KiB. */
    ChannelFuture send(long total) {
        long left = total;
        for (; left > 64 << 10; left -= 64 << 10) {
            ChannelFuture unused = channel.write(next(64 << 10));
        }
        return channel.writeAndFlush(next((int) left));
    }

    void awaitAllOf(EpollEnd sender) throws InterruptedException {
        awaitReceived(sender.sent);
    }

    void awaitReceived(long count) throws InterruptedException {
        EpollContext.await(() -> received.get() >= count, () -> "received " + received + " of " + count + " " + events);
    }

    String nextEvent() throws InterruptedException {
        return String.valueOf(events.poll(EpollContext.TIMEOUT_SECONDS, TimeUnit.SECONDS));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        STREAM.check(received.get(), bytes.nioBuffer());
        received.addAndGet(bytes.readableBytes());
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        events.add(event.getClass().getSimpleName());
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        events.add("inactive");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        events.add(cause.toString());
    }
}
