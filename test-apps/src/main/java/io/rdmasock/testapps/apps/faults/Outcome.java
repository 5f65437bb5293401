package io.rdmasock.testapps.apps.faults;

import java.util.ArrayList;
import java.util.List;

/**
 * What one end of a connection saw.
 *
 * @param accepted the bytes that writes are known to have taken
 * @param offered {@code accepted}, plus the bytes of a write that threw and may have taken some
 * @param log each throwable that the end caught, and for a hang the stacks of the threads
 */
record Outcome(Ending ending, long accepted, long offered, long received, String log) {
    enum Ending {
        /** The end ran its whole script, and read the end of the stream. */
        COMPLETE,
        /** The end read the end of the stream early, and no call threw an IOException before. */
        EARLY_EOF,
        /** A call threw an IOException, or there never was a connection. */
        FAILED,
        /** The end got a wrong byte, or a throwable that is neither injected nor an IOException. */
        WRONG,
        HUNG
    }

    String encode() {
        return ending + " " + accepted + " " + offered + " " + received + " " + log;
    }

    static Outcome decode(String text) {
        String[] words = text.split(" ", 5);
        return new Outcome(
                Ending.valueOf(words[0]),
                Long.parseLong(words[1]),
                Long.parseLong(words[2]),
                Long.parseLong(words[3]),
                words[4]);
    }

    /** What is wrong with this end's reading, given what the other end wrote. */
    List<String> violations(String name, Outcome writer) {
        List<String> found = new ArrayList<>();
        if (ending == Ending.WRONG) {
            found.add(name + " got a wrong byte or an unexpected throwable");
        }
        if (ending == Ending.HUNG) {
            found.add(name + " hangs");
        }
        if (received > writer.offered) {
            found.add(name + " read " + received + " bytes, but only " + writer.offered + " were written");
        }
        if ((ending == Ending.COMPLETE || ending == Ending.EARLY_EOF) && received < writer.accepted) {
            found.add(name + " read a clean end after " + received + " of " + writer.accepted + " accepted bytes");
        }
        return found;
    }

    String describe(String name) {
        return "%s: %s; wrote %d (at most %d), read %d\n%s".formatted(name, ending, accepted, offered, received, log);
    }
}
