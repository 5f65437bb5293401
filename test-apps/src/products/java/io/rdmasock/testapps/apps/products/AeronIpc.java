package io.rdmasock.testapps.apps.products;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import io.rdmasock.testapps.apps.Bandwidth;
import io.rdmasock.testapps.apps.Duplex;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.Options;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.SleepingMillisIdleStrategy;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Runs {@link Latency}, or with {@code stream} {@link Bandwidth}, over Aeron's IPC transport. Like a socket, it copies
 * each message out of the writer's array and into the reader's. Both ends poll without a pause. The server runs the
 * media driver, and prints its process id in place of a port.
 */
public final class AeronIpc implements Duplex, FragmentHandler {
    private static final String CHANNEL = "aeron:ipc";
    private static final int TO_SERVER = 1;
    private static final int TO_CLIENT = 2;

    /** The benchmark stops both processes between their turns, and Aeron must not take that for a death. */
    private static final long TIMEOUT_NANOS = TimeUnit.HOURS.toNanos(1);

    private static final long CONNECT_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final ExclusivePublication out;
    private final Image in;
    private final int messageBytes;
    private final UnsafeBuffer source = new UnsafeBuffer(new byte[0]);

    /** The array that the current read fills, and its next free index. Owned by the reading thread. */
    private byte[] target = new byte[0];

    private int targetIndex;

    private AeronIpc(Aeron aeron, Options options) throws IOException {
        messageBytes = options.count("size", 64);
        out = aeron.addExclusivePublication(CHANNEL, options.isClient() ? TO_SERVER : TO_CLIENT);
        Subscription subscription = aeron.addSubscription(CHANNEL, options.isClient() ? TO_CLIENT : TO_SERVER);
        long deadline = System.nanoTime() + CONNECT_NANOS;
        while (subscription.hasNoImages() || !out.isConnected()) {
            if (System.nanoTime() > deadline) {
                throw new IOException("the other end did not connect");
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
        in = subscription.imageAtIndex(0);
    }

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        long serverPid = options.number("port", ProcessHandle.current().pid());
        String folder = "/dev/shm/rdma-sock-bench-aeron-" + serverPid;
        if (options.isClient()) {
            run(folder, options);
            return;
        }
        try (MediaDriver driver = launchDriver(folder)) {
            System.out.println("port " + serverPid);
            run(driver.aeronDirectoryName(), options);
        }
    }

    /** The driver only moves the writers' limits on. It sleeps in between, so that the two ends can have a core each. */
    private static MediaDriver launchDriver(String folder) {
        return MediaDriver.launch(new MediaDriver.Context()
                .aeronDirectoryName(folder)
                .dirDeleteOnStart(true)
                .dirDeleteOnShutdown(true)
                .threadingMode(ThreadingMode.SHARED)
                .sharedIdleStrategy(new SleepingMillisIdleStrategy(1))
                .clientLivenessTimeoutNs(TIMEOUT_NANOS)
                .publicationUnblockTimeoutNs(2 * TIMEOUT_NANOS));
    }

    private static void run(String folder, Options options) throws IOException {
        Aeron.Context context = new Aeron.Context()
                .aeronDirectoryName(folder)
                .driverTimeoutMs(TimeUnit.NANOSECONDS.toMillis(TIMEOUT_NANOS));
        try (Aeron aeron = Aeron.connect(context);
                Duplex duplex = new AeronIpc(aeron, options)) {
            if (options.has("stream")) {
                Bandwidth.run(options, duplex);
            } else {
                Latency.run(options, duplex);
            }
        }
    }

    @Override
    public int read(ByteBuffer into) {
        int start = into.arrayOffset() + into.position();
        target = into.array();
        targetIndex = start;
        int maxMessages = into.remaining() / messageBytes;
        while (in.poll(this, maxMessages) == 0) {
            if (in.isEndOfStream() || in.isClosed()) {
                return -1;
            }
            Thread.onSpinWait();
        }
        into.position(into.position() + targetIndex - start);
        return targetIndex - start;
    }

    @Override
    public void onFragment(DirectBuffer buffer, int offset, int length, Header header) {
        buffer.getBytes(offset, target, targetIndex, length);
        targetIndex += length;
    }

    @Override
    public void write(ByteBuffer from) throws IOException {
        source.wrap(from.array());
        long result;
        while ((result = out.offer(source, from.arrayOffset() + from.position(), from.remaining())) < 0) {
            if (result != Publication.BACK_PRESSURED && result != Publication.ADMIN_ACTION) {
                throw new IOException("the offer failed: " + Publication.errorString(result));
            }
            Thread.onSpinWait();
        }
        from.position(from.limit());
    }

    @Override
    public void shutdownOutput() {
        out.close();
    }

    @Override
    public void close() {
        out.close();
    }
}
