package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.AF_NETLINK;
import static io.rdmasock.bindings.libc.LibcConstants.IPPROTO_TCP;
import static io.rdmasock.bindings.libc.LibcConstants.NETLINK_SOCK_DIAG;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_DGRAM;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TcpOwnersTest {
    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "::1"})
    void aSocketHasAnOwnerOnlyWhileAProcessHoldsIt(String host) throws IOException {
        int me = (Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getByName(host));
                Socket client = new Socket(listener.getInetAddress(), listener.getLocalPort())) {
            InetSocketAddress near = (InetSocketAddress) client.getLocalSocketAddress();
            InetSocketAddress far = (InetSocketAddress) client.getRemoteSocketAddress();
            assertOwner(near, far, me);
            assertOwner(far, near, TcpOwners.NOBODY);
            assertThat(TcpOwners.ofListener(far)).isEqualTo(me);
            assertThat(ProcNetTcp.owner(far, near, true)).isEqualTo(me);
            Socket accepted = listener.accept();
            assertOwner(far, near, me);
            accepted.close();
            assertOwner(far, near, TcpOwners.NOBODY);
        }
    }

    /** Otherwise each missing socket costs a search of /proc/net/tcp, on the reactor. */
    @Test
    void sockDiagSaysWhetherItKnowsAProtocolWithoutFindingASocket() {
        int reservedForExperiments = 253;
        int netlink = LibC.C.socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG);
        try {
            assertThat(TcpOwners.knowsProtocol(netlink, IPPROTO_TCP)).isTrue();
            assertThat(TcpOwners.knowsProtocol(netlink, reservedForExperiments)).isFalse();
        } finally {
            LibC.C.close(netlink);
        }
    }

    private static void assertOwner(InetSocketAddress local, InetSocketAddress remote, int uid) throws IOException {
        assertThat(TcpOwners.ofConnection(local, remote)).isEqualTo(uid);
        assertThat(ProcNetTcp.owner(local, remote, false)).isEqualTo(uid);
    }
}
