package io.rdmasock.core.config;

/**
 * Matches shell patterns. The JDK's matcher is in java.nio.file, which start-up must not load; see {@link IpLiteral}.
 */
final class Glob {
    private Glob() {}

    static boolean matches(String pattern, String name) {
        int at = 0;
        int afterStar = -1;
        int starMatchEnd = 0;
        for (int i = 0; i < name.length(); ) {
            if (pattern.startsWith("*", at)) {
                afterStar = ++at;
                starMatchEnd = i;
                continue;
            }
            at = afterMatch(pattern, at, name.charAt(i++));
            if (at < 0) {
                if (afterStar < 0) {
                    return false;
                }
                at = afterStar;
                i = ++starMatchEnd;
            }
        }
        return pattern.substring(at).replace("*", "").isEmpty();
    }

    /** Returns the index after the pattern's element at {@code at}, or -1 if that element does not match the letter. */
    private static int afterMatch(String pattern, int at, char letter) {
        if (at == pattern.length()) {
            return -1;
        }
        int close = pattern.charAt(at) == '[' ? pattern.indexOf(']', at + 2) : -1;
        if (close < 0) {
            return pattern.charAt(at) == '?' || pattern.charAt(at) == letter ? at + 1 : -1;
        }
        boolean negated = pattern.charAt(at + 1) == '!' || pattern.charAt(at + 1) == '^';
        boolean listed = false;
        for (int i = at + (negated ? 2 : 1); i < close; i++) {
            char first = pattern.charAt(i);
            if (i + 2 < close && pattern.charAt(i + 1) == '-') {
                i += 2;
            }
            listed |= first <= letter && letter <= pattern.charAt(i);
        }
        return listed != negated ? close + 1 : -1;
    }
}
