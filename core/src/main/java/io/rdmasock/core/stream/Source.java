package io.rdmasock.core.stream;

import io.rdmasock.core.link.Payload;

/** Bytes on their way out. */
public interface Source extends Payload {
    long remaining();
}
