package io.rdmasock.core.metrics;

import io.rdmasock.core.common.Quota;

/** How much of something that has a limit is in use. */
public record Usage(String name, long used, long limit) {
    public static Usage of(String name, Quota quota) {
        return new Usage(name, quota.used(), quota.limit());
    }
}
