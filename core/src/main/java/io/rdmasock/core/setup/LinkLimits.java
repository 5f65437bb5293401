package io.rdmasock.core.setup;

import io.rdmasock.bindings.libc.Rlimits;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.config.Settings;

/**
 * What links may take of the process's limits. The defaults leave most of each to the application.
 *
 * @param links how many links there may be, required ones included
 * @param preferredLinks how many there may be before only required ones are added
 * @param pinned the bytes that RDMA links may register
 * @param sharedRendezvous the bytes of rendezvous buffer that shm links may grant
 */
record LinkLimits(Quota links, long preferredLinks, Quota pinned, Quota sharedRendezvous) {
    private static final long PREFERRED_LINKS = 384;
    private static final long DESCRIPTORS_PER_LINK = 4;
    private static final long PINNED_WITHOUT_LIMIT = 1L << 30;
    private static final long SHARED_RENDEZVOUS = 128L << 20;

    static LinkLimits of(Settings settings, long descriptorLimit, long memlockLimit) {
        long byDescriptors = descriptorLimit / DESCRIPTORS_PER_LINK;
        long pinned = memlockLimit == Rlimits.UNLIMITED ? PINNED_WITHOUT_LIMIT : memlockLimit / 4 * 3;
        return new LinkLimits(
                new Quota(settings.numberOr(Setting.MAX_LINKS, byDescriptors)),
                settings.numberOr(Setting.MAX_LINKS, Math.min(PREFERRED_LINKS, byDescriptors / 2)),
                new Quota(settings.numberOr(Setting.MAX_PINNED, Math.min(pinned, PINNED_WITHOUT_LIMIT))),
                new Quota(settings.numberOr(Setting.MAX_PINNED, SHARED_RENDEZVOUS)));
    }

    boolean tryTakeLink(boolean required) {
        return (required || links.used() < preferredLinks) && links.tryTake(1);
    }
}
