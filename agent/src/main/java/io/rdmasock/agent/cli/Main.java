package io.rdmasock.agent.cli;

import io.rdmasock.agent.rewrite.Bridge;
import io.rdmasock.core.common.Log;
import java.lang.instrument.Instrumentation;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The commands of {@code java -jar rdma-sock.jar}. */
@Command(
        name = "rdma-sock",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        description = "Puts unmodified applications' sockets on RDMA: java -javaagent:rdma-sock.jar=rules.conf ...",
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {
            "0:success",
            "1:the command failed, or found a fault",
            "2:a mistake in its arguments or a rule file"
        })
public final class Main {
    static final int FAILED = 1;
    static final int MISTAKE = 2;

    private Main() {}

    /** Never returns. {@code agentRuns} says whether this JVM was also given the {@code -javaagent} flag. */
    public static void run(String[] arguments, Instrumentation instrumentation, String version, boolean agentRuns)
            throws ReflectiveOperationException {
        Bridge.open(instrumentation);
        OwnAgent agent = new OwnAgent(instrumentation, version, agentRuns);
        CommandLine line = new CommandLine(new Main())
                .addSubcommand(new Devices())
                .addSubcommand(new Doctor(agent))
                .addSubcommand(new Explain())
                .addSubcommand(new Ping(agent))
                .addSubcommand(new Lat(agent))
                .addSubcommand(new Bw(agent))
                .addSubcommand(new Selftest(agent))
                .addSubcommand(new Stat())
                .addSubcommand(new Switch.Off())
                .addSubcommand(new Switch.On())
                .addSubcommand(new Reload())
                .addSubcommand(new Attach())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((mistake, all) -> {
                    Log.line(String.valueOf(mistake.getMessage()));
                    CommandLine.UnmatchedArgumentException.printSuggestions(
                            mistake, mistake.getCommandLine().getErr());
                    Log.bare(
                            "See \"" + mistake.getCommandLine().getCommandSpec().qualifiedName() + " --help\".");
                    return MISTAKE;
                });
        line.getCommandSpec().version("rdma-sock " + version);
        line.getSubcommands().values().forEach(each -> each.getCommandSpec().version("rdma-sock " + version));
        if (arguments.length == 0) {
            line.usage(System.err);
            System.exit(MISTAKE);
        }
        System.exit(line.execute(arguments));
    }
}
