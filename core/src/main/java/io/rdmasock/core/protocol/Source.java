package io.rdmasock.core.protocol;

import io.rdmasock.core.link.Payload;

/** The bytes of a write. */
public interface Source extends Payload {
    long remaining();
}
