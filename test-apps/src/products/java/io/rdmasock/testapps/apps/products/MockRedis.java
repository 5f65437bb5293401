package io.rdmasock.testapps.apps.products;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rdmasock.testapps.apps.Tasks;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Speaks enough of Redis's protocol to answer every command with its last argument, which is right for ECHO. */
final class MockRedis {
    private static final byte[] LINE_END = "\r\n".getBytes(US_ASCII);

    private MockRedis() {}

    static void serveOneClient(ServerSocketChannel listener) {
        Tasks.spawn(() -> {
            try (SocketChannel client = listener.accept()) {
                InputStream in = new BufferedInputStream(Channels.newInputStream(client));
                OutputStream out = new BufferedOutputStream(Channels.newOutputStream(client));
                while (in.read() == '*') {
                    writeString(out, lastArgument(in));
                }
            }
        });
    }

    /** Reads the rest of {@code *COUNT CRLF ($LENGTH CRLF BYTES CRLF)...}. */
    private static byte[] lastArgument(InputStream in) throws IOException {
        byte[] argument = {};
        for (int left = readNumber(in); left > 0; left--) {
            in.skipNBytes(1);
            argument = in.readNBytes(readNumber(in));
            in.skipNBytes(LINE_END.length);
        }
        return argument;
    }

    private static int readNumber(InputStream in) throws IOException {
        int number = 0;
        for (int digit = in.read(); digit >= '0'; digit = in.read()) {
            number = 10 * number + digit - '0';
        }
        in.skipNBytes(1);
        return number;
    }

    private static void writeString(OutputStream out, byte[] string) throws IOException {
        out.write(("$" + string.length + "\r\n").getBytes(US_ASCII));
        out.write(string);
        out.write(LINE_END);
        out.flush();
    }
}
