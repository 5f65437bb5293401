package io.rdmasock.testapps.apps.products;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Random;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;

/**
 * The client of test-apps/hdfs/run. With "wait" it returns once both DataNodes are up. With a number it runs its job
 * that many times, and prints the seconds of each.
 */
public final class HdfsJob {
    private static final int MEBIBYTES = 512;

    private final FileSystem files;
    private final Path big = new Path("/big");
    private final Random random = new Random(1);
    private final byte[] written = new byte[1 << 20];
    private final byte[] read = new byte[1 << 20];

    private HdfsJob(FileSystem files) {
        this.files = files;
        random.nextBytes(written);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        DistributedFileSystem files = (DistributedFileSystem) FileSystem.get(new HdfsConfiguration());
        if (arguments[0].equals("wait")) {
            awaitDataNodes(files);
            return;
        }
        HdfsJob job = new HdfsJob(files);
        for (int left = Integer.parseInt(arguments[0]); left > 0; left--) {
            long start = System.nanoTime();
            job.run();
            System.out.println((System.nanoTime() - start) / 1e9);
        }
    }

    private void run() throws IOException {
        writeBigFile();
        for (int i = 0; i < 3; i++) {
            readBigFile();
        }
        readAtRandom(3000);
        writeSmallFiles(100);
    }

    private static void awaitDataNodes(DistributedFileSystem files) throws InterruptedException {
        for (int i = 0; i < 200; i++) {
            try {
                if (files.getDataNodeStats().length == 2) {
                    return;
                }
            } catch (IOException notUpYet) {
                // The NameNode is still starting.
            }
            Thread.sleep(300);
        }
        throw new IllegalStateException("the DataNodes did not come up");
    }

    private void writeBigFile() throws IOException {
        try (OutputStream out = files.create(big)) {
            for (int i = 0; i < MEBIBYTES; i++) {
                out.write(written);
            }
        }
    }

    private void readBigFile() throws IOException {
        try (FSDataInputStream in = files.open(big)) {
            for (int i = 0; i < MEBIBYTES; i++) {
                in.readFully(read);
                if (!Arrays.equals(written, read)) {
                    throw new IllegalStateException("mebibyte " + i + " is wrong");
                }
            }
        }
    }

    private void readAtRandom(int count) throws IOException {
        try (FSDataInputStream in = files.open(big)) {
            for (int i = 0; i < count; i++) {
                in.readFully(65536L * random.nextInt(MEBIBYTES * 16 - 1), read, 0, 4096);
            }
        }
    }

    private void writeSmallFiles(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            try (OutputStream out = files.create(new Path("/small" + i))) {
                out.write(written, 0, 256 << 10);
            }
        }
    }
}
