package io.rdmasock.agent.hooks;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import sun.nio.ch.RdmaSockJdk;

/** Does what sendfile would, through the channel's write, so that the bytes take the connection's route. */
final class FileTransfer {
    /** Small enough to stay in the cache between its two copies. */
    private static final int CHUNK_BYTES = 128 << 10;

    private FileTransfer() {}

    static long copy(FileChannel file, long position, int count, SocketChannel channel) throws IOException {
        ByteBuffer chunk = RdmaSockJdk.borrowBuffer(Math.min(count, CHUNK_BYTES));
        long total = 0;
        try {
            while (total < count) {
                chunk.clear().limit((int) Math.min(count - total, CHUNK_BYTES));
                if (file.read(chunk, position + total) <= 0) {
                    break;
                }
                total += channel.write(chunk.flip());
                if (chunk.hasRemaining()) {
                    break;
                }
            }
            return total;
        } finally {
            RdmaSockJdk.returnBuffer(chunk);
        }
    }
}
