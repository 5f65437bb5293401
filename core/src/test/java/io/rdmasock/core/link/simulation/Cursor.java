package io.rdmasock.core.link.simulation;

import io.rdmasock.core.link.FileSource;
import io.rdmasock.core.link.Sink;
import io.rdmasock.core.link.Source;
import java.nio.ByteBuffer;

/** The application's buffer. Its fault point runs in the middle of each copy. */
public record Cursor(ByteBuffer bytes, Runnable faultPoint) implements Source, Sink, FileSource {
    public Cursor(ByteBuffer bytes) {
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
