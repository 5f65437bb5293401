package io.rdmasock.core.setup;

/** What a link is for. Each use has a limit of its own. */
enum LinkUse {
    /** One connection has the link to itself. */
    OWN,
    /** The link carries sublinks. */
    SHARED,
    /** One connection's part of a shared link. */
    SUBLINK
}
