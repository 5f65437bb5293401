package io.rdmasock.testapps.apps.faults;

import io.rdmasock.testapps.apps.Tasks;

/** Ends a program, and says why if it has failed. */
final class Verdict {
    private Verdict() {}

    /** Halts, since the agent's shutdown hook could wait for a lock that is never released. */
    static void fail(String violation) {
        System.out.println("VIOLATION: " + violation);
        Runtime.getRuntime().halt(1);
    }

    /** Runs the program and exits. A throwable fails it, and so does an exit that hangs. */
    static void run(Tasks.Work program) {
        try {
            program.run();
        } catch (Throwable e) {
            fail(Traces.of(e));
        }
        Tasks.spawn(() -> {
            Thread.sleep(AgentState.HANG.toMillis());
            fail("the exit hangs\n" + Traces.ofThreads());
        });
        System.exit(0);
    }
}
