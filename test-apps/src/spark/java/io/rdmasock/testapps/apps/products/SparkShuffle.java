package io.rdmasock.testapps.apps.products;

import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.SeededBytes;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * A Spark driver with a standalone master and two workers, each of which starts an executor's JVM with this JVM's flags.
 * The executors make blobs and shuffle them, and the driver collects and checks them all.
 *
 * <p>The environment must have SPARK_HOME, SPARK_SCALA_VERSION and SPARK_LOCAL_IP. The executors' folders are made
 * under {@code SPARK_HOME/work}. Argument: {@code blobs=}.
 */
public final class SparkShuffle {
    private static final int BLOB_BYTES = 250_007;
    private static final SeededBytes STREAM = new SeededBytes(14);

    private SparkShuffle() {}

    public static void main(String[] arguments) throws IOException {
        int blobs = new Options(arguments).count("blobs", 400);
        // Spark's launcher insists on this folder. The executors get their jars from extraClassPath.
        Files.createDirectories(Path.of(System.getenv("SPARK_HOME"), "jars"));
        try (JavaSparkContext spark = new JavaSparkContext(settings())) {
            List<Integer> ids = IntStream.range(0, blobs).boxed().toList();
            Map<Integer, byte[]> collected = spark.parallelize(ids, 4)
                    .mapToPair(id -> new Tuple2<>(id, blob(id)))
                    .partitionBy(new HashPartitioner(8))
                    .collectAsMap();
            for (int id : ids) {
                byte[] blob = collected.get(id);
                if (blob == null || blob.length != BLOB_BYTES) {
                    throw new IllegalStateException("blob " + id + " is missing, or has another length");
                }
                STREAM.check((long) id * BLOB_BYTES, ByteBuffer.wrap(blob));
            }
            System.out.println("intact " + (long) blobs * BLOB_BYTES);
        }
    }

    private static SparkConf settings() {
        return new SparkConf()
                .setAppName("shuffle")
                .setMaster("local-cluster[2,1,1024]")
                .set("spark.ui.enabled", "false")
                .set("spark.executor.extraClassPath", System.getProperty("java.class.path"))
                .set(
                        "spark.executor.extraJavaOptions",
                        String.join(" ", ManagementFactory.getRuntimeMXBean().getInputArguments()))
                .set("spark.scheduler.minRegisteredResourcesRatio", "1")
                .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "2min")
                // A retry would hide a broken connection.
                .set("spark.task.maxFailures", "1")
                .set("spark.stage.maxConsecutiveAttempts", "1")
                .set("spark.shuffle.io.maxRetries", "0")
                // Executors on one host would otherwise read each other's files, and use no socket.
                .set("spark.shuffle.readHostLocalDisk", "false");
    }

    private static byte[] blob(int id) {
        byte[] blob = new byte[BLOB_BYTES];
        STREAM.piece((long) id * BLOB_BYTES, BLOB_BYTES, false).get(blob);
        return blob;
    }
}
