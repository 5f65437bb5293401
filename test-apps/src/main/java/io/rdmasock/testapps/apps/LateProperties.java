package io.rdmasock.testapps.apps;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.security.Security;
import java.util.TimeZone;
import java.util.concurrent.ForkJoinPool;
import java.util.logging.LogManager;

/**
 * Waits for a file named "go", sets properties that the JDK reads only once, and prints their effects. With
 * {@code exchange}, it runs an {@link Exchange} first. {@code set=NAME} sets one more property to true.
 */
public final class LateProperties {
    private LateProperties() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        if (options.has("exchange")) {
            Exchange.main(arguments);
        }
        System.out.println("waiting yes");
        // A gate would start java.nio.file.
        while (!new File("go").exists()) {
            Thread.sleep(20);
        }
        setProperties(options);
        printEffects();
    }

    private static void setProperties(Options options) throws IOException {
        File folder = new File("late");
        folder.mkdir();
        try (OutputStream out = new FileOutputStream("security")) {
            out.write("keystore.type=late".getBytes(UTF_8));
        }
        System.setProperty(options.text("set", "unused"), "true");
        System.setProperty("java.io.tmpdir", folder.getPath());
        System.setProperty("java.security.properties", "security");
        System.setProperty("java.util.logging.manager", IsolationCheck.OwnLogManager.class.getName());
        System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "37");
        System.setProperty("user.timezone", "Pacific/Chatham");
        System.setProperty("jdk.lang.Process.launchMechanism", "unknown");
    }

    private static void printEffects() throws IOException, InterruptedException {
        System.out.println("late keystore " + Security.getProperty("keystore.type"));
        System.out.println(
                "late logManager " + LogManager.getLogManager().getClass().getSimpleName());
        System.out.println("late parallelism " + ForkJoinPool.getCommonPoolParallelism());
        System.out.println("late zone " + TimeZone.getDefault().getID());
        File file = File.createTempFile("late", null);
        System.out.println("late fileFolder " + file.getParent());
        file.delete();
        file = Files.createTempFile("late", null).toFile();
        System.out.println("late pathFolder " + file.getParent());
        file.delete();
        System.out.println("late loopback " + InetAddress.getLoopbackAddress().getHostAddress());
        try (ServerSocketChannel listener = ServerSocketChannel.open().bind(null)) {
            System.out.println("late wildcard " + ((InetSocketAddress) listener.getLocalAddress()).getAddress());
        }
        try {
            System.out.println(
                    "late process " + new ProcessBuilder("true").start().waitFor());
        } catch (Error unknownMechanism) {
            System.out.println("late process refused");
        }
    }
}
