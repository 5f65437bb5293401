package io.rdmasock.testapps.apps.products.epoll;

import io.netty.channel.epoll.Epoll;
import io.rdmasock.testapps.apps.Options;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs scenarios on Netty's epoll transport, and prints what each has seen, for comparison with a run on plain TCP. A
 * scenario is a static method that is not private. {@code only=REGEX} selects some, {@code level} makes Netty 4.1
 * level-triggered, and {@code linked} fails a scenario whose bytes took TCP.
 */
public final class EpollScenarios {
    private EpollScenarios() {}

    public static void main(String[] arguments) throws ReflectiveOperationException, InterruptedException {
        Options options = new Options(arguments);
        System.out.println("available " + Epoll.isAvailable());
        List<Method> scenarios = Stream.of(StreamScenarios.class, LoopScenarios.class, TcpOnlyScenarios.class)
                .flatMap(group -> Stream.of(group.getDeclaredMethods()))
                .filter(method -> !Modifier.isPrivate(method.getModifiers()))
                .filter(method -> method.getName().matches(options.text("only", ".*")))
                .sorted(Comparator.comparing(Method::getName))
                .toList();
        for (Method scenario : scenarios) {
            EpollContext context = new EpollContext(options);
            try {
                scenario.invoke(null, context);
            } finally {
                context.close();
            }
            System.out.println(scenario.getName() + " " + context.seen);
        }
        System.out.println("scenarios " + scenarios.size());
    }
}
