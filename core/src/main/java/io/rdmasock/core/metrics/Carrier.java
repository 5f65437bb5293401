package io.rdmasock.core.metrics;

import io.rdmasock.core.common.LinkKind;

/**
 * The headings under which a link's bytes are counted.
 *
 * @param device empty unless the link is RDMA
 * @param rail empty unless the link is on one of a rule's rails
 * @param sharedLink the number of the link, or 0 if it may carry only one stream
 */
public record Carrier(LinkKind kind, String device, String rail, long sharedLink) {}
