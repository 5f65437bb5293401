package io.rdmasock.core.common;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Which of the user ids that the kernel reports stand for one user. A user namespace shows all users whom it does not
 * map as the overflow id, so two such ids prove nothing by being equal. Safe for any thread.
 */
public final class UserIds {
    private static final int USUAL_OVERFLOW_ID = 65534;
    private static final long ALL_USERS = 0xffff_ffffL;

    /** A process with several threads can't change its user namespace. */
    private static volatile @Nullable UserIds own;

    private final boolean mapsAll;
    private final int overflowId;

    /** Takes the texts of a process's {@code uid_map} and of the sysctl {@code kernel.overflowuid}. */
    UserIds(String uidMap, String overflowUid) {
        long mapped = 0;
        for (String range : uidMap.strip().split("\n", -1)) {
            mapped += range.isEmpty() ? 0 : Long.parseLong(range.substring(range.lastIndexOf(' ') + 1));
        }
        mapsAll = mapped == ALL_USERS;
        overflowId = Integer.parseInt(overflowUid.strip());
    }

    public static UserIds ofThisProcess() {
        UserIds known = own;
        if (known == null) {
            try {
                known = new UserIds(
                        OwnProcess.strings("/proc/self/uid_map")[0],
                        OwnProcess.strings("/proc/sys/kernel/overflowuid")[0]);
            } catch (IOException hidden) {
                return unknown();
            } catch (SecurityException denied) {
                // Asking again would only fill the host's log.
                known = unknown();
            }
            own = known;
        }
        return known;
    }

    private static UserIds unknown() {
        return new UserIds("", Integer.toString(USUAL_OVERFLOW_ID));
    }

    public boolean isOneUser(int uid) {
        return mapsAll || uid != overflowId;
    }
}
