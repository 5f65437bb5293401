package io.rdmasock.bindings.libc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What /proc shows of processes. It shows descriptors only to a process's own user and to root. */
public final class Processes {
    /** Bounds the time of a search to some tens of milliseconds. */
    private static final int MAX_LOOKUPS = 10_000;

    private static final int MAX_TARGET_BYTES = 64;

    private Processes() {}

    /** The ids of the visible processes that have this socket open. None if there are too many files to search. */
    public static List<String> holdingSocket(long inode) {
        String wanted = "socket:[" + inode + "]";
        List<String> holders = new ArrayList<>();
        int lookups = 0;
        for (String pid : list("/proc")) {
            String folder = "/proc/" + pid + "/fd/";
            // Without the right to read one of a process's links, there is none to read the others.
            boolean isVisible = Character.isDigit(pid.charAt(0))
                    && !targetOf("/proc/" + pid + "/exe").isEmpty();
            String[] descriptors = isVisible ? list(folder) : new String[0];
            lookups += 1 + descriptors.length;
            if (lookups > MAX_LOOKUPS) {
                return List.of();
            }
            for (String fd : descriptors) {
                if (targetOf(folder + fd).equals(wanted)) {
                    holders.add(pid);
                    break;
                }
            }
        }
        return holders;
    }

    /** The start of the target of each of a process's descriptors. Empty if the kernel hides them. */
    public static Set<String> descriptors(String pid) {
        String folder = "/proc/" + pid + "/fd/";
        Set<String> targets = new HashSet<>();
        for (String fd : list(folder)) {
            targets.add(targetOf(folder + fd));
        }
        targets.remove("");
        return targets;
    }

    /** A field of a process's {@code status} file, or an empty string. */
    public static String status(long pid, String field) {
        try (InputStream in = new FileInputStream("/proc/" + pid + "/status")) {
            Matcher line =
                    Pattern.compile("(?md)^" + field + ":\t(.*)$").matcher(new String(in.readAllBytes(), ISO_8859_1));
            return line.find() ? line.group(1) : "";
        } catch (IOException gone) {
            return "";
        }
    }

    /** The id by which a process knows itself, which differs in a container. */
    public static long idInOwnNamespace(long pid) {
        String ids = status(pid, "NSpid");
        return ids.isEmpty() ? pid : Long.parseLong(ids.substring(ids.lastIndexOf('\t') + 1));
    }

    /** Any of the names will do. Errs towards true, if the process's threads can't be listed or are too many. */
    public static boolean mayHaveThread(String pid, String... names) {
        String folder = "/proc/" + pid + "/task/";
        String[] threads = list(folder);
        if (threads.length == 0 || threads.length > MAX_LOOKUPS) {
            return true;
        }
        for (String thread : threads) {
            try (InputStream in = new FileInputStream(folder + thread + "/comm")) {
                if (List.of(names).contains(new String(in.readAllBytes(), ISO_8859_1).strip())) {
                    return true;
                }
            } catch (IOException e) {
                // A thread that has just ended does not count.
                if (new File(folder + thread).exists()) {
                    return true;
                }
            }
        }
        return false;
    }

    static String[] list(String folder) {
        String[] names = new File(folder).list();
        return names == null ? new String[0] : names;
    }

    /** The start of a link's target, or an empty string. Not by java.nio.file, which the application may not have started. */
    static String targetOf(String link) {
        try (NativeBuffer path = NativeBuffer.of((link + "\0").getBytes(ISO_8859_1));
                NativeBuffer target = new NativeBuffer(MAX_TARGET_BYTES)) {
            byte[] bytes =
                    new byte[(int) Math.max(0, LibC.C.readlink(path.address(), target.address(), MAX_TARGET_BYTES))];
            target.bytes().get(0, bytes);
            return new String(bytes, ISO_8859_1);
        }
    }
}
