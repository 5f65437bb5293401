package io.rdmasock.core.link.simulation;

import static io.rdmasock.core.link.simulation.Checks.forbid;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.link.ByteQueue;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.wire.ControlFrame;
import java.nio.ByteBuffer;

/** One direction of a stream with no protocol above it. It checks each byte that it reads. */
public final class Flow {
    public final LinkStream writer;
    public final LinkStream reader;

    /** Makes the bytes of each flow differ. */
    private final int salt;

    Flow(LinkStream writer, LinkStream reader) {
        this.writer = writer;
        this.reader = reader;
        salt = 1009 * (2 * writer.number + (writer.link.terms.isConnector() ? 0 : 1));
    }

    public Flow reversed() {
        return new Flow(reader, writer);
    }

    public ByteBuffer next(int length) {
        return Payload.at(salt + writer.written(), length);
    }

    /** Returns how many bytes were taken. */
    public long write(int length) {
        return writer.write((Source) new Cursor(next(length)));
    }

    /** Writes as a connection does: by the fast path, if that takes the write. */
    public long writeQuickly(int length) {
        while (writer.takeControl(new ControlFrame())) {}
        return length <= writer.quickWriteBytes && writer.tryWrite(next(length), 0, length) ? length : write(length);
    }

    /** Returns how many bytes were read. */
    public int read(int limit) {
        reader.poll();
        long offset = reader.consumed();
        ByteBuffer bytes = ByteBuffer.allocate((int) Math.min(limit, reader.unread()));
        int count = reader.read(bytes);
        forbid(!bytes.flip().equals(Payload.at(salt + offset, count)), "wrong bytes");
        return count;
    }

    public long readAll() {
        long before = reader.consumed();
        while (read(Payload.MAX_BYTES) > 0) {}
        return reader.consumed() - before;
    }

    /** Has the writer take its bytes back, checks that the replay is the rest of them, and returns where it starts. */
    public long takeBack() {
        ByteQueue replay = new ByteQueue(writer.link.terms.environment());
        long from = writer.takeBack(replay);
        assertThat(from + replay.remaining()).as("the end of the replay").isEqualTo(writer.written());
        while (!replay.isEmpty()) {
            long offset = writer.written() - replay.remaining();
            ByteBuffer bytes = ByteBuffer.allocate((int) Math.min(replay.remaining(), Payload.MAX_BYTES));
            replay.moveTo(bytes, 0, bytes.capacity());
            forbid(!bytes.equals(Payload.at(salt + offset, bytes.capacity())), "wrong bytes in the replay");
        }
        return from;
    }

    public void close() {
        writer.close();
        reader.close();
    }
}
