package sun.nio.ch;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import jdk.internal.misc.Unsafe;
import org.jspecify.annotations.Nullable;

/** Turns what Netty gives to native code, such as addresses and descriptor numbers, into the JDK's objects. */
public final class RdmaSockRaw {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long ADDRESS = UNSAFE.objectFieldOffset(Buffer.class, "address");
    private static final long CAPACITY = UNSAFE.objectFieldOffset(Buffer.class, "capacity");
    private static final long FILE = UNSAFE.objectFieldOffset(FileChannelImpl.class, "fd");
    private static final long ALIGNMENT = UNSAFE.objectFieldOffset(FileChannelImpl.class, "alignment");
    private static final ByteBuffer EMPTY = ByteBuffer.allocateDirect(0);

    private RdmaSockRaw() {}

    /** A direct buffer that can be pointed at one piece of memory after another, without allocating. */
    public static final class View {
        private final ByteBuffer buffer = EMPTY.duplicate().order(ByteOrder.nativeOrder());

        /** The buffer must not be used after the memory is freed. */
        public ByteBuffer of(long address, int length) {
            UNSAFE.putLong(buffer, ADDRESS, address);
            UNSAFE.putInt(buffer, CAPACITY, Math.max(length, 0));
            return buffer.clear();
        }
    }

    /** The two private fields of a file region that Netty's native code uses too. */
    public static final class RegionFields {
        private final long file;
        private final long transferred;

        public RegionFields(Class<?> region) throws NoSuchFieldException {
            file = offsetOf(region, "file", FileChannel.class);
            transferred = offsetOf(region, "transferred", long.class);
        }

        private static long offsetOf(Class<?> owner, String name, Class<?> type) throws NoSuchFieldException {
            Field field = owner.getDeclaredField(name);
            if (field.getType() != type) {
                throw new NoSuchFieldException(name);
            }
            return UNSAFE.objectFieldOffset(field);
        }

        /** Null unless it is an open channel of the JDK's own. */
        public @Nullable FileChannel file(Object region) {
            return UNSAFE.getReference(region, file) instanceof FileChannelImpl channel && channel.isOpen()
                    ? channel
                    : null;
        }

        public void setTransferred(Object region, long bytes) {
            UNSAFE.putLong(region, transferred, bytes);
        }
    }

    public static long addressOf(ByteBuffer direct) {
        return UNSAFE.getLong(direct, ADDRESS);
    }

    public static FileDescriptor descriptorOf(FileChannel file) {
        return (FileDescriptor) UNSAFE.getReference((FileChannelImpl) file, FILE);
    }

    /** The file's block size if it was opened for direct I/O, else negative. */
    public static int alignmentOf(FileChannel file) {
        return UNSAFE.getInt((FileChannelImpl) file, ALIGNMENT);
    }

    /** Datagram and Unix-domain sockets do not have the option that this asks for. */
    public static boolean isTcp(FileDescriptor socket) {
        try {
            Net.getSocketOption(socket, StandardSocketOptions.TCP_NODELAY);
            return true;
        } catch (IOException otherProtocol) {
            return false;
        }
    }

    public static InetSocketAddress remoteAddress(FileDescriptor socket) throws IOException {
        return Net.remoteAddress(socket);
    }

    public static boolean isWritable(FileDescriptor fd) throws IOException {
        return Net.poll(fd, Net.POLLOUT, 0) == Net.POLLOUT;
    }
}
