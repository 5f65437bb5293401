package io.rdmasock.agent.boot;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/**
 * A copy of the agent's jar in memory, so that an upgrade may overwrite the file under a running JVM. The JDK's ZipFile
 * reads only files, and a mapping of a file faults once the file is truncated. Immutable.
 *
 * <pre>
 * a zip file:  | local header, data | ... | directory entry | ... | end record |, little-endian
 * </pre>
 */
final class JarCopy {
    private static final int END_SIGNATURE = 0x06054b50;
    private static final int END_ENTRY_COUNT = 10;
    private static final int END_DIRECTORY_BYTES = 12;
    private static final int END_DIRECTORY_OFFSET = 16;
    private static final int END_BYTES = 22;
    private static final int MAX_COMMENT_BYTES = 0xffff;

    private static final int ENTRY_METHOD = 10;
    private static final int ENTRY_STORED_BYTES = 20;
    private static final int ENTRY_CONTENT_BYTES = 24;
    private static final int ENTRY_NAME_BYTES = 28;
    private static final int ENTRY_EXTRA_BYTES = 30;
    private static final int ENTRY_COMMENT_BYTES = 32;
    private static final int ENTRY_HEADER_OFFSET = 42;
    private static final int ENTRY_NAME = 46;

    private static final int HEADER_NAME_BYTES = 26;
    private static final int HEADER_EXTRA_BYTES = 28;
    private static final int HEADER_NAME = 30;

    private static final int READ_BYTES = 64 << 10;

    /** Read only at absolute positions, so that threads can share it. */
    private final ByteBuffer zip;
    /** A hash table by name, with linear probing, of the positions of directory entries. A free slot holds 0. */
    private final int[] entries;

    /**
     * Reads the file into {@code memory}, which has the file's length.
     *
     * @param unused an entry that will never be read. Its pages stay untouched, and so take no memory.
     */
    JarCopy(File file, ByteBuffer memory, @Nullable String unused) throws IOException {
        zip = memory.order(LITTLE_ENDIAN);
        try (RandomAccessFile in = new RandomAccessFile(file, "r")) {
            byte[] piece = new byte[READ_BYTES];
            fill(in, piece, Math.max(0, zip.limit() - END_BYTES - MAX_COMMENT_BYTES), zip.limit());
            int end = findEndRecord(file.toString());
            int directory = zip.getInt(end + END_DIRECTORY_OFFSET);
            fill(in, piece, directory, end);
            entries = new int[2 * zip.getChar(end + END_ENTRY_COUNT) + 1];
            index(end);
            int entry = unused == null ? 0 : find(unused);
            int gap = entry == 0 ? 0 : zip.getInt(entry + ENTRY_HEADER_OFFSET);
            fill(in, piece, 0, gap);
            fill(in, piece, entry == 0 ? 0 : gap + zip.getInt(entry + ENTRY_STORED_BYTES), directory);
            if (in.length() != zip.limit()) {
                throw new IOException(file + " changed while it was read");
            }
        }
    }

    private JarCopy(ByteBuffer memory, String title) throws ZipException {
        zip = memory.order(LITTLE_ENDIAN);
        int end = findEndRecord(title);
        entries = new int[2 * zip.getChar(end + END_ENTRY_COUNT) + 1];
        index(end);
    }

    private void index(int end) {
        int position = zip.getInt(end + END_DIRECTORY_OFFSET);
        int count = zip.getChar(end + END_ENTRY_COUNT);
        // The interpreter reads an array much faster than a buffer, and this loop runs before the application does.
        byte[] directory = new byte[end - position];
        zip.get(position, directory);
        for (int i = 0, at = 0; i < count; i++) {
            int nameBytes = unsignedShort(directory, at + ENTRY_NAME_BYTES);
            int slot = firstSlot(new String(directory, at + ENTRY_NAME, nameBytes, UTF_8));
            while (entries[slot] != 0) {
                slot = (slot + 1) % entries.length;
            }
            entries[slot] = position + at;
            at += ENTRY_NAME
                    + nameBytes
                    + unsignedShort(directory, at + ENTRY_EXTRA_BYTES)
                    + unsignedShort(directory, at + ENTRY_COMMENT_BYTES);
        }
    }

    private void fill(RandomAccessFile in, byte[] piece, int from, int to) throws IOException {
        in.seek(from);
        for (int at = from; at < to; at += piece.length) {
            int count = Math.min(piece.length, to - at);
            in.readFully(piece, 0, count);
            zip.put(at, piece, 0, count);
        }
    }

    /** A comment may follow the end record. */
    private int findEndRecord(String title) throws ZipException {
        int last = zip.limit() - END_BYTES;
        for (int at = last; at >= Math.max(0, last - MAX_COMMENT_BYTES); at--) {
            if (zip.getInt(at) == END_SIGNATURE
                    && zip.getInt(at + END_DIRECTORY_OFFSET) + zip.getInt(at + END_DIRECTORY_BYTES) == at) {
                return at;
            }
        }
        throw new ZipException(title + " is not a plain zip file");
    }

    private static int unsignedShort(byte[] bytes, int at) {
        return (bytes[at] & 0xff) | (bytes[at + 1] & 0xff) << Byte.SIZE;
    }

    private int firstSlot(String name) {
        return (name.hashCode() & Integer.MAX_VALUE) % entries.length;
    }

    /** Returns the content of an entry, or null if the jar has none of this name. */
    @Nullable
    ByteBuffer read(String name) throws ZipException {
        int entry = find(name);
        return entry == 0 ? null : content(entry, name);
    }

    /** The entry has to be a jar that is stored without compression. */
    JarCopy nested(String name) throws ZipException {
        int entry = find(name);
        if (entry == 0) {
            throw new ZipException(name + " is missing");
        }
        return new JarCopy(storedBytes(entry), name);
    }

    /** Returns the position of the directory entry, or 0. */
    private int find(String name) {
        for (int slot = firstSlot(name); entries[slot] != 0; slot = (slot + 1) % entries.length) {
            int entry = entries[slot];
            byte[] entryName = new byte[zip.getChar(entry + ENTRY_NAME_BYTES)];
            zip.get(entry + ENTRY_NAME, entryName);
            if (name.equals(new String(entryName, UTF_8))) {
                return entry;
            }
        }
        return 0;
    }

    private ByteBuffer storedBytes(int entry) {
        int header = zip.getInt(entry + ENTRY_HEADER_OFFSET);
        int data = header
                + HEADER_NAME
                + zip.getChar(header + HEADER_NAME_BYTES)
                + zip.getChar(header + HEADER_EXTRA_BYTES);
        return zip.slice(data, zip.getInt(entry + ENTRY_STORED_BYTES));
    }

    private ByteBuffer content(int entry, String name) throws ZipException {
        ByteBuffer stored = storedBytes(entry);
        if (zip.getChar(entry + ENTRY_METHOD) == ZipEntry.STORED) {
            return stored;
        }
        byte[] content = new byte[zip.getInt(entry + ENTRY_CONTENT_BYTES)];
        Inflater inflater = new Inflater(true);
        try {
            inflater.setInput(stored);
            if (inflater.inflate(content) != content.length) {
                throw new ZipException(name + " is incomplete");
            }
            return ByteBuffer.wrap(content);
        } catch (DataFormatException e) {
            throw new ZipException(name + " is damaged: " + e.getMessage());
        } finally {
            inflater.end();
        }
    }
}
