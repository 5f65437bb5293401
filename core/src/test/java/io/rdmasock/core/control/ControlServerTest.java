package io.rdmasock.core.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.bindings.libc.LibC;
import org.junit.jupiter.api.Test;

class ControlServerTest {
    @Test
    void credentialsThatNameTheAgentItselfAreNotBelieved() {
        assertThat(ControlServer.needsNoKey(LibC.C.geteuid(), LibC.C.getpid() + 1))
                .isTrue();
        assertThat(ControlServer.needsNoKey(LibC.C.geteuid(), LibC.C.getpid())).isFalse();
    }
}
