package io.rdmasock.core.protocol;

/** Stands for a full heap, a stack overflow or a memory fault. */
final class InjectedError extends Error {
    InjectedError() {
        super(null, null, false, false);
    }
}
