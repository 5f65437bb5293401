package io.rdmasock.agent.rewrite;

/** The JDK's socket code is not as the agent knows it. */
public final class UnknownJdk extends Exception {
    UnknownJdk(String message) {
        super(message, null, false, false);
    }
}
