package io.rdmasock.testapps.apps.products;

import io.rdmasock.testapps.apps.Loopback;
import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.SeededBytes;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Makes checked calls to an {@link EchoService}, on TCP and on a Unix domain socket. The client repeats a round of calls
 * until one leaves loopback almost unused, or for a minute. The server runs until it gets a signal.
 */
final class EchoCalls {
    /** It lies beside both ends' folders. The path is absolute, as a URI needs, and short, as a socket needs. */
    private static final String DOMAIN_SOCKET = "/proc/self/cwd/../echo.sock";

    private static final int CALLS_IN_A_ROUND = 200;
    private static final int MAX_REQUEST_BYTES = 1 << 20;
    private static final Pattern TRANSPORT_CLASS = Pattern.compile("netty\\.channel\\.(epoll|nio|uring)\\.");

    private final SeededBytes stream = new SeededBytes(12);
    private final SplittableRandom sizes = new SplittableRandom(12);
    private long position;

    private EchoCalls() {}

    /** Always exits, because the libraries' threads would keep the JVM alive. */
    @SuppressWarnings("CatchAndPrintStackTrace")
    static void run(EchoService service, String[] arguments) {
        Options options = new Options(arguments);
        try {
            if (options.isClient()) {
                new EchoCalls().call(service, options);
            } else {
                serve(service, options);
            }
            System.exit(0);
        } catch (Exception | LinkageError e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    private static void serve(EchoService service, Options options) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(EchoCalls::printTransports));
        service.serveOnDomainSocket(DOMAIN_SOCKET);
        System.out.println("port " + service.serve(options.address()));
        TimeUnit.MINUTES.sleep(5);
    }

    private void call(EchoService service, Options options) throws Exception {
        EchoService.Caller caller = service.connect(options.address());
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        long payload;
        long onLoopback;
        do {
            long before = Loopback.bytes("self");
            payload = round(caller);
            onLoopback = Loopback.bytes("self") - before;
        } while (onLoopback > payload / 20 && System.nanoTime() < deadline);
        System.out.println("lastRoundBytes " + payload);
        System.out.println("lastRoundLoopbackBytes " + onLoopback);
        System.out.println("domainSocketBytes " + round(service.connectToDomainSocket(DOMAIN_SOCKET)));
        printTransports();
    }

    /** Returns the payload in both directions. */
    private long round(EchoService.Caller caller) throws Exception {
        long start = position;
        for (int i = 0; i < CALLS_IN_A_ROUND; i++) {
            byte[] request = new byte[SeededBytes.anySize(sizes, MAX_REQUEST_BYTES)];
            stream.piece(position, request.length, false).get(request);
            byte[] response = caller.call(request);
            if (response.length != request.length) {
                throw new IllegalStateException(response.length + " bytes came back for " + request.length);
            }
            stream.check(position, ByteBuffer.wrap(response));
            position += request.length;
        }
        return 2 * (position - start);
    }

    /** Names the transports of all running event loops, under any shaded prefix. */
    private static void printTransports() {
        String transports = Thread.getAllStackTraces().values().stream()
                .flatMap(Arrays::stream)
                .map(frame -> TRANSPORT_CLASS.matcher(frame.getClassName()))
                .filter(Matcher::find)
                .map(found -> found.group(1))
                .distinct()
                .sorted()
                .collect(Collectors.joining(","));
        System.out.println("transports " + transports);
    }
}
