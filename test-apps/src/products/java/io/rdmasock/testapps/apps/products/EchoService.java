package io.rdmasock.testapps.apps.products;

import java.net.InetSocketAddress;

/** A service that returns each request, and its client, as one library provides them. */
interface EchoService {
    /** A client that keeps its connection between calls. */
    interface Caller {
        byte[] call(byte[] request) throws Exception;
    }

    /** Serves on TCP, and returns the port. */
    int serve(InetSocketAddress address) throws Exception;

    void serveOnDomainSocket(String path) throws Exception;

    Caller connect(InetSocketAddress address) throws Exception;

    Caller connectToDomainSocket(String path) throws Exception;
}
