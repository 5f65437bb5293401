package io.rdmasock.testapps.apps.conformance;

import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.CHANNELS;
import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.SOCKETS;

import com.sun.management.ThreadMXBean;
import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.conformance.Conformance.Scenario;
import io.rdmasock.testapps.apps.conformance.ScenarioContext.Ends;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Calls that allocate nothing on TCP. */
final class Allocations {
    private static final int BYTES = 64;
    private static final int ROUNDS = 300;

    private Allocations() {}

    @Scenario(SOCKETS)
    static void streamCallsAllocateNothing(ScenarioContext context) throws Exception {
        Ends ends = context.pair();
        OutputStream out = ends.a().socket.getOutputStream();
        InputStream in = ends.b().socket.getInputStream();
        byte[] bytes = new byte[BYTES];
        seeAllocation(context, "array", () -> {
            out.write(bytes);
            in.readNBytes(bytes, 0, BYTES);
        });
    }

    @Scenario(CHANNELS)
    static void channelCallsAllocateNothing(ScenarioContext context) throws Exception {
        Ends ends = context.pair();
        FileChannel file = context.newFile();
        ByteBuffer[] parts = {ByteBuffer.allocate(BYTES / 2), file.map(FileChannel.MapMode.READ_WRITE, 0, BYTES / 2)};
        file.write(ByteBuffer.allocate(BYTES));
        seeAllocation(context, "gather", () -> {
            ends.a().channel().write(cleared(parts));
            fill(ends.b(), cleared(parts));
        });
        seeAllocation(context, "file", () -> {
            file.transferTo(0, BYTES, ends.a().channel());
            fill(ends.b(), cleared(parts));
        });
    }

    private static ByteBuffer[] cleared(ByteBuffer[] buffers) {
        for (ByteBuffer buffer : buffers) {
            buffer.clear();
        }
        return buffers;
    }

    private static void fill(End reader, ByteBuffer[] buffers) throws Exception {
        while (buffers[buffers.length - 1].hasRemaining() && reader.channel().read(buffers) >= 0) {}
    }

    /** Takes the least of several tries, because first calls load and link classes. */
    private static void seeAllocation(ScenarioContext context, String label, Tasks.Work round) throws Exception {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        for (int attempt = 0; attempt < 5 && least > 0; attempt++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < ROUNDS; i++) {
                round.run();
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        // No object is as small as a byte for each round.
        context.seen.add(label + " allocates=" + (least >= ROUNDS));
    }
}
