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
 * @param sublinks how many sublinks there may be; the same quota as {@code links} if {@code max-links} is set
 * @param sharedLinks how many shared links there may be
 * @param pinned the bytes that RDMA links may register
 * @param sharedRendezvous the bytes of rendezvous buffer that shm links may grant
 */
record LinkLimits(
        Quota links, long preferredLinks, Quota sublinks, Quota sharedLinks, Quota pinned, Quota sharedRendezvous) {
    private static final long PREFERRED_LINKS = 384;
    private static final long SHARED_LINKS = 256;
    private static final long DESCRIPTORS_PER_LINK = 4;
    private static final long PINNED_WITHOUT_LIMIT = 1L << 30;
    private static final long SHARED_RENDEZVOUS = 128L << 20;

    static LinkLimits of(Settings settings, long descriptorLimit, long memlockLimit) {
        long byDescriptors = descriptorLimit / DESCRIPTORS_PER_LINK;
        long pinned = memlockLimit == Rlimits.UNLIMITED ? PINNED_WITHOUT_LIMIT : memlockLimit / 4 * 3;
        Quota links = new Quota(settings.numberOr(Setting.MAX_LINKS, byDescriptors));
        return new LinkLimits(
                links,
                settings.numberOr(Setting.MAX_LINKS, Math.min(PREFERRED_LINKS, byDescriptors / 2)),
                settings.text(Setting.MAX_LINKS) == null ? new Quota(descriptorLimit) : links,
                new Quota(Math.min(SHARED_LINKS, byDescriptors / 4)),
                new Quota(settings.numberOr(Setting.MAX_PINNED, Math.min(pinned, PINNED_WITHOUT_LIMIT))),
                new Quota(settings.numberOr(Setting.MAX_PINNED, SHARED_RENDEZVOUS)));
    }

    Quota of(LinkUse use) {
        return use == LinkUse.OWN ? links : use == LinkUse.SUBLINK ? sublinks : sharedLinks;
    }

    @SuppressWarnings("ReferenceEquality")
    boolean countsSublinksAsLinks() {
        return sublinks == links;
    }

    boolean tryTake(LinkUse use, boolean required) {
        return (use != LinkUse.OWN || required || links.used() < preferredLinks) && of(use).tryTake(1);
    }
}
