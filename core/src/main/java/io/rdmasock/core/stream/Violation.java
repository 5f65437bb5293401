package io.rdmasock.core.stream;

/** The peer sent what no agent sends. */
final class Violation extends Exception {
    Violation(String what) {
        super(what, null, false, false);
    }
}
