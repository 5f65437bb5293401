package sun.nio.ch;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.locks.ReentrantLock;
import jdk.internal.misc.Unsafe;

/** The JDK's calls that the agent needs to send a file. None of them reacts to an interrupt. Safe for any thread. */
public final class RdmaSockFile {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long WRITE_LOCK = UNSAFE.objectFieldOffset(SocketChannelImpl.class, "writeLock");
    private static final NativeDispatcher FILES = new FileDispatcherImpl();

    private RdmaSockFile() {}

    /** The lock that admits one writer at a time to the channel. */
    public static ReentrantLock writeLockOf(SocketChannel channel) {
        return (ReentrantLock) UNSAFE.getReference((SocketChannelImpl) channel, WRITE_LOCK);
    }

    /** Returns a count, or a negative JDK status. */
    public static int read(FileDescriptor file, ByteBuffer direct, long position) throws IOException {
        return IOUtil.read(file, direct, position, FILES);
    }

    /**
     * Makes the JDK's call of sendfile.
     *
     * @param owner the object that the JDK makes the call on: a {@link FileChannel} on JDK 17, later its dispatcher
     */
    public static long sendfile(
            MethodHandle call, Object owner, FileDescriptor file, long position, long count, FileDescriptor target)
            throws IOException {
        return RdmaSockBridge.sendfile(call, owner, file, position, count, target, false);
    }
}
