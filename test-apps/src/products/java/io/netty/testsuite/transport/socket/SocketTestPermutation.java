package io.netty.testsuite.transport.socket;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.rdmasock.testapps.apps.products.SuiteEnd;
import java.util.List;

/**
 * Stands in for the class of this name in Netty's test suite, which knows no epoll, by coming first on the class path.
 * It lacks the field {@code BAD_HOST} on purpose, so that the tests that connect to another host cannot run.
 */
public final class SocketTestPermutation implements BootstrapComboFactory<ServerBootstrap, Bootstrap> {
    static final SocketTestPermutation INSTANCE = new SocketTestPermutation();

    private SocketTestPermutation() {}

    @Override
    public ServerBootstrap newServerInstance() {
        return SuiteEnd.SERVER.newServerBootstrap();
    }

    @Override
    public Bootstrap newClientInstance() {
        return SuiteEnd.CLIENT.newBootstrap();
    }

    public List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> socket() {
        return List.of(this);
    }

    /** The tests of TCP Fast Open turn it on themselves. */
    public List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> socketWithFastOpen() {
        return socket();
    }

    public List<BootstrapFactory<ServerBootstrap>> serverSocket() {
        return List.of(this::newServerInstance);
    }

    public List<BootstrapFactory<Bootstrap>> clientSocket() {
        return List.of(this::newClientInstance);
    }
}
