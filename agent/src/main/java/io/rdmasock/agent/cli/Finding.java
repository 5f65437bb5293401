package io.rdmasock.agent.cli;

/** The outcome of one check. A warning or a fault has a remedy. */
record Finding(String check, Level level, String text, String remedy) {
    enum Level {
        OK,
        /** Links work, but not as well as they could. */
        WARNING,
        /** Links that this host is built for can't work. */
        FAULT
    }

    static Finding ok(String check, String text) {
        return new Finding(check, Level.OK, text, "");
    }

    static Finding warning(String check, String text, String remedy) {
        return new Finding(check, Level.WARNING, text, remedy);
    }

    static Finding fault(String check, String text, String remedy) {
        return new Finding(check, Level.FAULT, text, remedy);
    }
}
