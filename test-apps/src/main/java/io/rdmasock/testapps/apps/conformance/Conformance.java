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
 * is what every other pairing has to print. Arguments: {@code only=REGEX}, {@code sequences=N}, and those that
 * {@link ScenarioContext} reads.
 */
public final class Conformance {
    /** Marks a method that takes a {@link ScenarioContext}. It runs once for each of the given socket types. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Scenario {
        ScenarioContext.SocketTypes[] value() default {
            ScenarioContext.SocketTypes.SOCKETS, ScenarioContext.SocketTypes.CHANNELS, ScenarioContext.SocketTypes.MIXED
        };
    }

    private interface Steps {
        void runOn(ScenarioContext context) throws Exception;
    }

    private Conformance() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        for (Class<?> group : List.of(
                Endings.class,
                Transfers.class,
                Buffers.class,
                FileTransfers.class,
                Readiness.class,
                Timeouts.class,
                Allocations.class,
                Stacks.class)) {
            Method[] methods = group.getDeclaredMethods();
            Arrays.sort(methods, Comparator.comparing(Method::getName));
            for (Method method : methods) {
                Scenario scenario = method.getAnnotation(Scenario.class);
                for (ScenarioContext.SocketTypes socketTypes :
                        scenario == null ? new ScenarioContext.SocketTypes[0] : scenario.value()) {
                    run(
                            method.getName() + "/" + socketTypes,
                            options,
                            socketTypes,
                            context -> method.invoke(null, context));
                }
            }
        }
        int first = options.count("firstSeed", 0);
        for (int seed = first; seed < first + options.count("sequences", 0); seed++) {
            RandomSequence sequence = new RandomSequence(seed);
            run("sequence/" + seed, options, ScenarioContext.SocketTypes.CHANNELS, sequence::play);
        }
        // Some of the JDK's servers leave threads that would keep the JVM alive.
        System.exit(0);
    }

    private static void run(String name, Options options, ScenarioContext.SocketTypes socketTypes, Steps steps)
            throws IOException {
        if (Pattern.compile(options.text("only", "")).matcher(name).find()) {
            try (ScenarioContext context = new ScenarioContext(options, socketTypes)) {
                Tasks.await(Tasks.run(() -> steps.runOn(context)));
                System.out.println(name + ": " + context.seen);
            } catch (IOException e) {
                throw new IOException(name + " could not be run", e);
            }
        }
    }
}
