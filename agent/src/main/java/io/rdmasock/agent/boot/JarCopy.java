package io.rdmasock.agent.boot;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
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

    /** Reads the file into {@code memory}, which has the file's length. */
    JarCopy(File file, ByteBuffer memory) throws IOException {
        this(filled(memory, file), file.toString());
    }

    private JarCopy(ByteBuffer memory, String title) throws ZipException {
        zip = memory.order(LITTLE_ENDIAN);
        int end = findEndRecord(memory);
        int position = memory.getInt(end + END_DIRECTORY_OFFSET);
        if (position + memory.getInt(end + END_DIRECTORY_BYTES) != end) {
            throw new ZipException(title + " is not a plain zip file");
        }
        int count = memory.getChar(end + END_ENTRY_COUNT);
        entries = new int[2 * count + 1];
        // The interpreter reads an array much faster than a buffer, and this loop runs before the application does.
        byte[] directory = new byte[end - position];
        memory.get(position, directory);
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

    private static ByteBuffer filled(ByteBuffer memory, File file) throws IOException {
        byte[] piece = new byte[READ_BYTES];
        try (InputStream in = new FileInputStream(file)) {
            int count = in.read(piece);
            for (; count > 0 && count <= memory.remaining(); count = in.read(piece)) {
                memory.put(piece, 0, count);
            }
            if (count > 0 || memory.hasRemaining()) {
                throw new IOException(file + " changed while it was read");
            }
        }
        return memory;
    }

    /** A comment may follow the end record. */
    private static int findEndRecord(ByteBuffer zip) throws ZipException {
        for (int at = zip.limit() - END_BYTES; at >= 0; at--) {
            if (zip.getInt(at) == END_SIGNATURE) {
                return at;
            }
        }
        throw new ZipException("the agent's jar has no end record");
    }

    private static int unsignedShort(byte[] bytes, int at) {
        return (bytes[at] & 0xff) | (bytes[at + 1] & 0xff) << Byte.SIZE;
    }

    private int firstSlot(String name) {
        return (name.hashCode() & Integer.MAX_VALUE) % entries.length;
    }

    /** Returns the content of an entry, or null if the jar has none of this name. */
    byte @Nullable [] read(String name) throws ZipException {
        int entry = find(name);
        return entry == 0 ? null : content(entry, name);
    }

    /** The entry has to be a jar that is stored without compression. */
    JarCopy nested(String name) throws ZipException {
        int entry = find(name);
        if (entry == 0) {
            throw new ZipException(name + " is missing");
        }
        return new JarCopy(zip.slice(dataOf(entry), zip.getInt(entry + ENTRY_STORED_BYTES)), name);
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

    private int dataOf(int entry) {
        int header = zip.getInt(entry + ENTRY_HEADER_OFFSET);
        return header
                + HEADER_NAME
                + zip.getChar(header + HEADER_NAME_BYTES)
                + zip.getChar(header + HEADER_EXTRA_BYTES);
    }

    private byte[] content(int entry, String name) throws ZipException {
        int data = dataOf(entry);
        byte[] content = new byte[zip.getInt(entry + ENTRY_CONTENT_BYTES)];
        if (zip.getChar(entry + ENTRY_METHOD) == ZipEntry.STORED) {
            zip.get(data, content);
            return content;
        }
        Inflater inflater = new Inflater(true);
        try {
            inflater.setInput(zip.slice(data, zip.getInt(entry + ENTRY_STORED_BYTES)));
            if (inflater.inflate(content) != content.length) {
                throw new ZipException(name + " is incomplete");
            }
            return content;
        } catch (DataFormatException e) {
            throw new ZipException(name + " is damaged: " + e.getMessage());
        } finally {
            inflater.end();
        }
    }
}
