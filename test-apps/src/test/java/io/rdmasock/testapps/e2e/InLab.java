package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Tests of real verbs. They all share one boot of the guests, and fail if there is none to be had. */
@Tag("lab")
@ResourceLock("lab")
@ExtendWith(InLab.Boot.class)
abstract class InLab {
    static Lab lab;

    static final class Boot implements BeforeAllCallback {
        @Override
        public void beforeAll(ExtensionContext context) throws IOException {
            if (lab == null) {
                lab = new Lab();
                // JUnit closes what is in this store after the last test.
                context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL).put(Lab.class, lab);
            }
        }
    }

    /** The quick compiler alone: under emulation the other takes longer than the tests. */
    static Jvm jvm(Jdk jdk, String rules) {
        return Jvm.withAgent(jdk, rules).flags("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    }

    @AfterEach
    void noReceiverWasEverUnready() throws IOException {
        for (Guest guest : lab.both()) {
            guest.endChildren();
            assertThat(guest.notReadyCount()).isZero();
        }
    }
}
