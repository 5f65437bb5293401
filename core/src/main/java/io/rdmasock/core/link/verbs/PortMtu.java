package io.rdmasock.core.link.verbs;

/** A port's MTUs in bytes. */
public record PortMtu(int active, int max) {}
