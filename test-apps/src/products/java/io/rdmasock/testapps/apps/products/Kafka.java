package io.rdmasock.testapps.apps.products;

import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.SeededBytes;
import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.Window;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Time;

/** A broker, or a producer and a consumer that measure checked records of 1 KiB going in and coming out. */
public final class Kafka {
    private static final int BYTES = 1024;
    private static final int MAX_UNREAD_RECORDS = 2000;
    private static final TopicPartition PARTITION = new TopicPartition("records", 0);
    private static final SeededBytes STREAM = new SeededBytes(13);
    /** A file beside both ends' folders, which the client creates when it is done. */
    private static final String DONE = "../kafka-done-";

    private Kafka() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        if (options.isClient()) {
            call(options);
            Files.writeString(Path.of(DONE + options.count("port", 0)), "");
        } else {
            serve(options.text("host", "127.0.0.1"));
        }
        System.exit(0);
    }

    private static int freePort() throws IOException {
        try (SocketChannel channel = SocketChannel.open().bind(null)) {
            return channel.socket().getLocalPort();
        }
    }

    private static void serve(String host) throws IOException, InterruptedException {
        int port = freePort();
        String controller = host + ":" + freePort();
        Path data = Files.createTempDirectory("kafka");
        Path file = Files.writeString(Path.of("server.properties"), """
                process.roles=broker,controller
                node.id=1
                controller.quorum.voters=1@%2$s
                controller.listener.names=CONTROLLER
                listeners=PLAINTEXT://%1$s,CONTROLLER://%2$s
                advertised.listeners=PLAINTEXT://%1$s
                log.dirs=%3$s
                log.segment.bytes=134217728
                log.retention.bytes=268435456
                log.retention.check.interval.ms=1000
                log.initial.task.delay.ms=0
                log.segment.delete.delay.ms=1000
                """.formatted(host + ":" + port, controller, data));
        StorageTool.execute(
                new String[] {"format", "-t", Uuid.randomUuid().toString(), "-c", file.toString()}, System.out);
        KafkaRaftServer broker = new KafkaRaftServer(
                KafkaConfig.fromProps(org.apache.kafka.common.utils.Utils.loadProps(file.toString())), Time.SYSTEM);
        broker.startup();
        System.out.println("port " + port);
        while (!Files.deleteIfExists(Path.of(DONE + port))) {
            Thread.sleep(100);
        }
        broker.shutdown();
        org.apache.kafka.common.utils.Utils.delete(data.toFile());
    }

    private static void call(Options options) throws IOException {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", options.text("host", "") + ":" + options.count("port", 0));
        LongAdder consumed = new LongAdder();
        Semaphore room = new Semaphore(MAX_UNREAD_RECORDS);
        AtomicBoolean over = new AtomicBoolean();
        try (KafkaProducer<byte[], byte[]> producer =
                        new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
                KafkaConsumer<byte[], byte[]> consumer =
                        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            Tasks.await(producer.send(record(0)));
            Future<Boolean> producing = Tasks.run(() -> produce(producer, room, over));
            Future<Boolean> consuming = Tasks.run(() -> consume(consumer, room, consumed, over));
            new Window(options).watch(consumed);
            over.set(true);
            room.release();
            Tasks.await(producing);
            Tasks.await(consuming);
        }
    }

    private static ProducerRecord<byte[], byte[]> record(long offset) {
        byte[] value = new byte[BYTES];
        STREAM.piece(offset * BYTES, BYTES, false).get(value);
        return new ProducerRecord<>(PARTITION.topic(), value);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static void produce(KafkaProducer<byte[], byte[]> producer, Semaphore room, AtomicBoolean over)
            throws InterruptedException {
        for (long offset = 1; !over.get(); offset++) {
            room.acquire();
            // The consumer detects a lost record.
            producer.send(record(offset));
        }
    }

    private static void consume(
            KafkaConsumer<byte[], byte[]> consumer, Semaphore room, LongAdder consumed, AtomicBoolean over) {
        consumer.assign(List.of(PARTITION));
        consumer.seek(PARTITION, 0);
        while (!over.get()) {
            int count = 0;
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(100))) {
                STREAM.check(record.offset() * BYTES, ByteBuffer.wrap(record.value()));
                count++;
            }
            consumed.add(count);
            room.release(count);
        }
    }
}
