package io.rdmasock.core.link.simulation;

/** Stands for a full heap, a stack overflow or a memory fault. */
public final class InjectedError extends Error {
    public InjectedError() {
        super(null, null, false, false);
    }
}
