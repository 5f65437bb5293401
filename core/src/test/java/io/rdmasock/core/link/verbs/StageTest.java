package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.LibcConstants.ENOENT;
import static io.rdmasock.bindings.LibcConstants.ENOMEM;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.bindings.NativeException;
import io.rdmasock.core.stats.Reason;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StageTest {
    @ParameterizedTest
    @EnumSource(Stage.class)
    void aLackOfMemoryIsNamedAsThatAtEveryStage(Stage stage) {
        assertThat(stage.refusalFor(new NativeException("rdma_connect", ENOMEM))
                        .why()
                        .reason())
                .isEqualTo(Reason.MAX_PINNED);
    }

    @Test
    void anotherFailureGetsTheStagesLikelyCause() {
        assertThat(Stage.ROUTE
                        .refusalFor(new NativeException("rdma_resolve_route", ENOENT))
                        .why()
                        .describe())
                .contains("rdma_resolve_route", "subnet manager");
    }
}
