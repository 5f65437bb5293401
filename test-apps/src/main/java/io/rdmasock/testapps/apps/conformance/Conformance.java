package io.rdmasock.testapps.apps.conformance;

import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.Tasks;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Runs scenarios with both ends in this JVM, and prints a line for each of what the program saw. What plain TCP prints
 * is what every other pairing has to print. Arguments: {@code only=REGEX}, {@code sequences=N}, and the scene's.
 */
public final class Conformance {
    /** Marks a method that takes a {@link Scene}. It runs once for each cast. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Scenario {
        Scene.Cast[] value() default {Scene.Cast.SOCKETS, Scene.Cast.CHANNELS, Scene.Cast.MIXED};
    }

    private interface Play {
        void on(Scene scene) throws Exception;
    }

    private Conformance() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        for (Class<?> group : List.of(Endings.class, Transfers.class, Readiness.class, Stacks.class)) {
            Method[] methods = group.getDeclaredMethods();
            Arrays.sort(methods, Comparator.comparing(Method::getName));
            for (Method method : methods) {
                Scenario scenario = method.getAnnotation(Scenario.class);
                for (Scene.Cast cast : scenario == null ? new Scene.Cast[0] : scenario.value()) {
                    run(method.getName() + "/" + cast, options, cast, scene -> method.invoke(null, scene));
                }
            }
        }
        int first = options.count("firstSeed", 0);
        for (int seed = first; seed < first + options.count("sequences", 0); seed++) {
            RandomSequence sequence = new RandomSequence(seed);
            run("sequence/" + seed, options, Scene.Cast.CHANNELS, sequence::play);
        }
        // Some of the JDK's servers leave threads that would keep the JVM alive.
        System.exit(0);
    }

    private static void run(String name, Options options, Scene.Cast cast, Play play) throws IOException {
        if (Pattern.compile(options.text("only", "")).matcher(name).find()) {
            try (Scene scene = new Scene(options, cast)) {
                Tasks.await(Tasks.run(() -> play.on(scene)));
                System.out.println(name + ": " + scene.seen);
            } catch (IOException e) {
                throw new IOException(name + " could not be played", e);
            }
        }
    }
}
