package io.rdmasock.core.common;

import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the capability IPC_LOCK, which waives the memlock limit, does for a process. */
public enum IpcLock {
    HELD(""),
    MISSING(", or add the capability IPC_LOCK"),

    /** A container's added capabilities reach only its bounding set, unless its user is root. */
    NOT_FOR_THIS_USER("; adding the capability IPC_LOCK to a container does nothing for a user other than root"),

    NOT_IN_A_USER_NAMESPACE("; the capability IPC_LOCK does not count in a user namespace");

    private static final int CAP_IPC_LOCK = 14;

    private final String advice;

    IpcLock(String advice) {
        this.advice = advice;
    }

    public static IpcLock ofThisProcess() {
        try {
            return of(OwnProcess.strings("/proc/self/status")[0], OwnProcess.strings("/proc/self/uid_map")[0]);
        } catch (IOException withoutProc) {
            return MISSING;
        }
    }

    /** Takes the texts of a process's {@code status} and {@code uid_map}. */
    public static IpcLock of(String status, String uidMap) {
        if (!uidMap.strip().matches("0\\s+0\\s+4294967295")) {
            return NOT_IN_A_USER_NAMESPACE;
        }
        Matcher effective =
                Pattern.compile("(?m)^CapEff:\\s*(\\p{XDigit}{1,16})$").matcher(status);
        if (effective.find() && (Long.parseUnsignedLong(effective.group(1), 16) >> CAP_IPC_LOCK & 1) != 0) {
            return HELD;
        }
        // The second number is the effective user.
        return Pattern.compile("(?m)^Uid:\\s+\\d+\\s+0\\s").matcher(status).find() ? MISSING : NOT_FOR_THIS_USER;
    }

    /** For a memlock limit that is too low. */
    public String remedy() {
        return "raise it with \"ulimit -l\" or LimitMEMLOCK=, and for a container with --ulimit memlock=-1 or"
                + " LimitMEMLOCK= in its runtime's unit" + advice;
    }
}
