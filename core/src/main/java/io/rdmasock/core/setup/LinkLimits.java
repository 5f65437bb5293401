package io.rdmasock.core.setup;

import io.rdmasock.bindings.libc.Rlimits;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.config.Settings;

/**
 * What links may take of the process's limits. The defaults leave most of each to the application.
 *
 * @param streams how many connections may be on links
 * @param links how many links there may be, those for required connections included
 * @param preferredLinks how many there may be before only the latter are added
 * @param bells how many of its peers' eventfds the process may keep
 * @param pinned the bytes that RDMA links may register
 * @param sharedBlocks the bytes of shared memory that pipes may fill beyond their first blocks
 */
record LinkLimits(Quota streams, Quota links, long preferredLinks, Quota bells, Quota pinned, Quota sharedBlocks) {
    private static final long PREFERRED_LINKS = 384;
    private static final long DESCRIPTORS_PER_LINK = 4;
    private static final long DESCRIPTORS_PER_BELL = 128;
    private static final long PINNED_WITHOUT_LIMIT = 1L << 30;
    private static final long SHARED_BLOCKS = 128L << 20;

    static LinkLimits of(Settings settings, long descriptorLimit, long memlockLimit) {
        long byDescriptors = descriptorLimit / DESCRIPTORS_PER_LINK;
        long pinned = memlockLimit == Rlimits.UNLIMITED ? PINNED_WITHOUT_LIMIT : memlockLimit / 4 * 3;
        long asked = settings.numberOr(Setting.MAX_LINKS, 0);
        return new LinkLimits(
                new Quota(settings.numberOr(Setting.MAX_LINKS, descriptorLimit)),
                new Quota(Math.max(asked, byDescriptors)),
                Math.max(asked, Math.min(PREFERRED_LINKS, byDescriptors / 2)),
                new Quota(descriptorLimit / DESCRIPTORS_PER_BELL),
                new Quota(settings.numberOr(Setting.MAX_PINNED, Math.min(pinned, PINNED_WITHOUT_LIMIT))),
                new Quota(settings.numberOr(Setting.MAX_PINNED, SHARED_BLOCKS)));
    }

    boolean tryTakeLink(boolean isRequired) {
        return (isRequired || links.used() < preferredLinks) && links.tryTake(1);
    }
}
