package io.rdmasock.core.link.pipe;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.link.LinkStream;
import java.nio.ByteBuffer;

/**
 * Tells one waiter, an epoll set or the reactor, which of its streams have news. Any of the peer's threads marks a
 * stream, and rings the waiter's bell if that sleeps. The map can't overflow, and any value in it is harmless.
 *
 * <pre>
 * | summary u32, a bit for each word below | asleep u32 | pad | at byte 64: 32 words, a bit for each stream |
 * </pre>
 *
 * The waiter sets {@code asleep} and then reads the summary, and the peer does the reverse. So one sees the other.
 * One thread at a time may use an instance.
 */
public final class ReadyMap {
    public static final int BELLS = 128;

    /** The token of a waiter that is about to look anyway, and wants its bell only for what is urgent. */
    public static final int DOZING = -2;

    static final int BYTES = 256;

    private static final int SUMMARY = 0;
    private static final int ASLEEP = 4;
    private static final int WORDS = 64;

    private final PipeLink link;
    private final ByteBuffer memory;
    private final int start;
    private final boolean isReactors;

    // What has been taken from the map and not passed on. An error half-way loses none of it.
    private int words;
    private int word;
    private int streams;

    public ReadyMap(PipeLink link, int bell) {
        this.link = link;
        memory = link.memory;
        start = link.layout.readyMap(link.terms.isConnector(), bell);
        isReactors = bell == LinkStream.REACTOR;
    }

    /** For the peer. Returns what the waiter gave to {@link #beginSleep} if its bell has to be rung, or else 0. */
    static int mark(ByteBuffer memory, int start, int stream, boolean isUrgent) {
        int word = stream / Integer.SIZE;
        SharedWords.setBits(memory, start + WORDS + word * Integer.BYTES, 1 << stream);
        if ((SharedWords.load(memory, start + SUMMARY) & 1 << word) == 0) {
            SharedWords.setBits(memory, start + SUMMARY, 1 << word);
        }
        int token = SharedWords.load(memory, start + ASLEEP);
        return token == 0 || (token == DOZING && !isUrgent) ? 0 : SharedWords.take(memory, start + ASLEEP);
    }

    /** Safe for any thread, also after the link was closed. */
    public boolean hasMarks() {
        return (SharedWords.load(memory, start + SUMMARY) | words | streams) != 0;
    }

    /** The wish stands until the bell is rung. */
    public void beginSleep(int token) {
        if (memory.getInt(start + ASLEEP) != token) {
            SharedWords.store(memory, start + ASLEEP, token);
        }
    }

    /** Clears the marks, and wakes their streams. */
    @NotInlined
    public void poll() {
        words |= SharedWords.take(memory, start + SUMMARY);
        while (streams != 0 || words != 0) {
            if (streams == 0) {
                word = Integer.numberOfTrailingZeros(words);
                streams = SharedWords.take(memory, start + WORDS + word * Integer.BYTES);
                words &= words - 1;
            } else {
                link.marked(word * Integer.SIZE + Integer.numberOfTrailingZeros(streams), isReactors);
                streams &= streams - 1;
            }
        }
    }
}
