package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;

/** The server's side of {@link SeededBytes#echo}. */
final class EchoLoop {
    private EchoLoop() {}

    /** Sends back all that comes, and closes the socket at the end of the stream. */
    static void run(Socket socket) {
        try (socket) {
            socket.setTcpNoDelay(true);
            socket.getInputStream().transferTo(socket.getOutputStream());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
