package io.rdmasock.agent.cli;

import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.config.Via;
import java.io.IOException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that the commands with a client and a server share, and the rules that they stand for. */
final class LinkOptions {
    @Option(
            names = {"-d", "--device"},
            paramLabel = "NAME[:PORT]",
            description = "Use RDMA, on this device.")
    private @Nullable String device;

    @Option(names = "--via", paramLabel = "LINK", description = "auto (shm on one host, else RDMA), rdma or shm.")
    private Via via = Via.AUTO;

    @Option(
            names = {"-p", "--port"},
            description = "The server's port (${DEFAULT-VALUE}).")
    private int port = 18515;

    @Option(names = "--rail", paramLabel = "NET[,NET...]", description = "The rule option rail: the RDMA networks.")
    private @Nullable String rail;

    @Option(names = "--discovery-port", paramLabel = "N", description = "The rule option discovery-port.")
    private @Nullable String discoveryPort;

    @Option(names = "--iwarp-port", paramLabel = "N", description = "The rule option iwarp-port.")
    private @Nullable String iwarpPort;

    @Option(names = "--tos", paramLabel = "N", description = "The rule option tos: the type-of-service byte.")
    private @Nullable String tos;

    int port() {
        return port;
    }

    /** The text of this end's one rule. It is checked here, so that a mistake shows before any wait for the peer. */
    String rule(Rule.Side side) throws IOException, ConfigException {
        Subcommand.check(port >= 1 && port <= 65535, "-p takes a port from 1 to 65535");
        Subcommand.check(via != Via.TCP, "--via takes auto, rdma or shm; TCP is always measured beside it");
        Subcommand.check(device == null || via != Via.SHM, "-d names an RDMA device, and --via shm uses none");
        String rule = (side == Rule.Side.BIND ? "bind * " + port : "connect * " + port + " mode=require")
                + (device == null
                        ? " via=" + via.name().toLowerCase(Locale.ROOT)
                        : " via=rdma device=" + knownDevice(device))
                + option("rail", rail)
                + option("discovery-port", discoveryPort)
                + option("iwarp-port", iwarpPort)
                + option("tos", tos);
        try {
            Config.of(rule);
        } catch (ConfigException e) {
            // The user wrote no file, so the place in it would only confuse.
            throw new IllegalArgumentException(String.valueOf(e.getMessage()).replaceFirst("^rules:1: ", ""), e);
        }
        return rule;
    }

    private static String option(String name, @Nullable String value) {
        if (value == null) {
            return "";
        }
        Subcommand.check(value.matches("[\\p{Graph}&&[^#]]+"), "--" + name + " takes one word, with no space or #");
        return " " + name + "=" + value;
    }

    private static Device knownDevice(String name) throws IOException, ConfigException {
        Device wanted = Device.parse(name);
        if (!HostInfo.THIS.has(wanted)) {
            throw new IOException("there is no RDMA device " + wanted + "; see \"devices\"");
        }
        return wanted;
    }
}
