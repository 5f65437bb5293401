package io.rdmasock.core.config;

import java.util.Locale;
import java.util.StringJoiner;

/** Turns the words of a rule file into constants, and says which was meant when one is misspelt. */
final class Words {
    private static final int MAX_QUOTED = 60;

    private Words() {}

    static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static <T extends Enum<T>> T choose(String what, String word, T[] choices) throws ConfigException {
        String typed = word.toLowerCase(Locale.ROOT);
        StringJoiner all = new StringJoiner(", ");
        String nearest = null;
        int nearestDistance = Math.min(typed.length() / 2, 3) + 1;
        for (T choice : choices) {
            String valid = of(choice);
            if (valid.equals(typed)) {
                return choice;
            }
            all.add(valid);
            int distance = distance(typed, valid);
            if (distance < nearestDistance) {
                nearest = valid;
                nearestDistance = distance;
            }
        }
        String advice = nearest == null ? "use one of: " + all : "did you mean \"" + nearest + "\"?";
        throw new ConfigException("unknown " + what + " " + quote(word) + "; " + advice);
    }

    static String quote(String word) {
        return '"' + (word.length() > MAX_QUOTED ? word.substring(0, MAX_QUOTED) + "..." : word) + '"';
    }

    /** Returns -1 unless the word is a decimal number that fits a long. */
    static long number(String word) {
        for (int i = 0; i < word.length(); i++) {
            if (word.charAt(i) < '0' || word.charAt(i) > '9') {
                return -1;
            }
        }
        return word.isEmpty() || word.length() > 18 ? -1 : Long.parseLong(word);
    }

    /** The Levenshtein distance: how many letters have to be added, dropped or changed. */
    private static int distance(String from, String to) {
        int[] row = new int[to.length() + 1];
        for (int j = 0; j < row.length; j++) {
            row[j] = j;
        }
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 1; j < row.length; j++) {
                int changed = diagonal + (from.charAt(i) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(changed, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
