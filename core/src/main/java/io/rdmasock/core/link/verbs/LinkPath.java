package io.rdmasock.core.link.verbs;

import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Rail;
import org.jspecify.annotations.Nullable;

/** The rail that a link takes. This class is for a listener's links, whose rail the connector chooses. */
class LinkPath {
    /** For a link that goes where its TCP connection goes. */
    static final LinkPath BESIDE_TCP = new LinkPath(null, false);

    /** Empty without a rail. */
    final String railName;

    private final boolean hasOtherRails;

    LinkPath(@Nullable Rail rail, boolean hasOtherRails) {
        railName = rail == null ? "" : rail.toString();
        this.hasOtherRails = hasOtherRails;
    }

    /** For any thread. Allocates nothing. */
    boolean hasOtherRails() {
        return hasOtherRails;
    }

    /** The link has ended, for this reason if it is known. For any thread. Allocates nothing. */
    void ended(@Nullable Reason why) {}
}
