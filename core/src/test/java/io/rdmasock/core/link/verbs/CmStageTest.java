package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.ENOENT;
import static io.rdmasock.bindings.libc.LibcConstants.ENOMEM;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.Reason;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CmStageTest {
    @ParameterizedTest
    @EnumSource(CmStage.class)
    void aLackOfMemoryIsNamedAsThatAtEveryStage(CmStage stage) {
        assertThat(stage.refusalFor(new NativeException("rdma_connect", ENOMEM), false)
                        .why()
                        .reason())
                .isEqualTo(Reason.MAX_PINNED);
    }

    @Test
    void anotherFailureGetsTheStagesLikelyCause() {
        assertThat(CmStage.ROUTE
                        .refusalFor(new NativeException("rdma_resolve_route", ENOENT), false)
                        .why()
                        .describe())
                .contains("rdma_resolve_route", "subnet manager");
    }
}
