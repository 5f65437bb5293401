package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.ClassArchive;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Lab;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Tests on the kernel's drivers. They share one boot of the guests, and fail if the guests do not start. They run last
 * and alone, because each guest needs a core.
 */
@Tag("lab")
@Isolated
@Order(Integer.MAX_VALUE)
@ExtendWith(InLab.Boot.class)
abstract class InLab {
    static Lab lab;

    final Fabric fabric = new LabFabric(lab);

    static final class Boot implements BeforeAllCallback {
        @Override
        public void beforeAll(ExtensionContext context) throws IOException {
            if (lab == null) {
                lab = new Lab();
                // JUnit closes what is in this store after the last test.
                context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL).put(Lab.class, lab);
                ClassArchive archive = ClassArchive.build();
                for (Guest guest : lab.both()) {
                    archive.installIn(guest);
                }
            }
        }
    }

    static Jvm jvm(Jdk jdk, String rules) {
        return Jvm.withAgent(jdk, rules).flags("-XX:+UseSerialGC");
    }

    @AfterEach
    void endProgramsAndCheckForErrors() throws IOException {
        try {
            lab.first.endChildren();
        } finally {
            lab.second.endChildren();
        }
        for (Guest guest : lab.both()) {
            assertThat(guest.notReadyCount()).as("receiver-not-ready errors").isZero();
        }
    }
}
