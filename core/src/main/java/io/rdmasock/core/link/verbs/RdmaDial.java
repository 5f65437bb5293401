package io.rdmasock.core.link.verbs;

import static io.rdmasock.core.config.RdmaOptions.NO_PORT;
import static io.rdmasock.core.config.RdmaOptions.NO_TOS;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.Offer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes one offer: beside TCP, or on one rail after another. It has exactly one outcome. Owned by the reactor. */
final class RdmaDial implements LinkCallback, RailBalancer.Prober, DiscoveryQuery.Outcome {
    /** For a probe, and for an offer that has another rail left to try. */
    private static final long SHORT_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final CmChannel channel;
    private final RailBalancer balancer;
    private final LocalNetworks networks;
    private final Offer offer;
    private final RdmaOptions options;
    private final TcpPath tcp;
    private final LinkCallback outcome;

    private final List<RailBalancer.Route> untried = new ArrayList<>();
    private List<RailBalancer.Route> choices = List.of();
    private RailBalancer.@Nullable Use use;

    RdmaDial(
            CmChannel channel,
            RailBalancer balancer,
            LocalNetworks networks,
            Offer offer,
            RdmaOptions options,
            TcpPath tcp,
            LinkCallback outcome) {
        this.channel = channel;
        this.balancer = balancer;
        this.networks = networks;
        this.offer = offer;
        this.options = options;
        this.tcp = tcp;
        this.outcome = outcome;
    }

    /** Throws nothing. */
    void start() {
        try {
            if (options.discovers()) {
                DiscoveryQuery.start(channel.verbs, offer.addresses(), options.discoveryPort(), this);
            } else {
                dialAmong(RailChoice.byHostPart(offer.addresses().server(), options.rails()));
            }
        } catch (Throwable error) {
            fail(error);
        }
    }

    @Override
    public void discovered(List<NetdevAddress> addresses) {
        try {
            networks.whenFresh(() -> {
                try {
                    dialAmong(RailChoice.discovered(offer.addresses().server(), addresses, options.rails(), networks));
                } catch (Throwable error) {
                    fail(error);
                }
            });
        } catch (Throwable error) {
            fail(error);
        }
    }

    private void fail(Throwable error) {
        failed(channel.verbs.errors().refusalFor(error).why());
    }

    private void dialAmong(List<RailBalancer.Endpoint> endpoints) {
        choices = balancer.routesTo(endpoints);
        untried.addAll(choices);
        dialNext();
    }

    /** Throws nothing. */
    private void dialNext() {
        try {
            if (choices.isEmpty()) {
                InetAddress source = offer.addresses().client().getAddress();
                InetSocketAddress server = offer.addresses().server();
                dial(source, server, offer.encode(), LinkPath.BESIDE_TCP, Transport.TIMEOUT_NANOS, this);
                return;
            }
            RailBalancer.Use next = balancer.take(untried, choices, this);
            use = next;
            untried.remove(next.route);
            long timeout = untried.isEmpty() ? Transport.TIMEOUT_NANOS : SHORT_TIMEOUT_NANOS;
            dial(null, next.route.listener, offer.encode(), next, timeout, this);
        } catch (Throwable error) {
            fail(error);
        }
    }

    /** @param source null to let the kernel's routes choose */
    private void dial(
            @Nullable InetAddress source,
            InetSocketAddress listener,
            byte[] message,
            LinkPath path,
            long timeoutNanos,
            LinkCallback callback) {
        int tos = options.tos() == NO_TOS && tcp.tos() != 0 ? tcp.tos() : options.tos();
        CmConnector.Request request = new CmConnector.Request(
                source, listener, false, message, options.device(), tos, tcp.roundTripNanos(), path, timeoutNanos);
        // The port is named before the address shows what kind of device it leads to.
        CmConnector.start(channel, request, options.iwarpPort() == NO_PORT ? callback : new OnIwarp(request, callback));
    }

    /** Repeats an offer at the iWARP port. */
    private final class OnIwarp implements LinkCallback {
        private final CmConnector.Request request;
        private final LinkCallback callback;

        OnIwarp(CmConnector.Request request, LinkCallback callback) {
            this.request = request;
            this.callback = callback;
        }

        @Override
        public void linked(Channel link, Answer answer) {
            callback.linked(link, answer);
        }

        @Override
        public void failed(FallbackCause why) {
            CmConnector.Request again;
            try {
                boolean isServersOwn = options.iwarpPort() == request.listener().getPort();
                again = why.reason() == Reason.IWARP && !isServersOwn ? request.toIwarpPort(options.iwarpPort()) : null;
            } catch (Throwable error) {
                InternalErrors.record(error);
                again = null;
            }
            if (again == null) {
                callback.failed(why);
            } else {
                CmConnector.start(channel, again, callback);
            }
        }
    }

    @Override
    public void linked(Channel link, Answer answer) {
        if (use != null) {
            use.linked((VerbsLink) link);
        }
        outcome.linked(link, answer);
    }

    @Override
    public void failed(FallbackCause why) {
        RailBalancer.Use tried = use;
        use = null;
        if (tried != null) {
            tried.ended(why.reason());
        }
        if (tried != null && !untried.isEmpty() && RailBalancer.isFaultOfRail(why.reason())) {
            dialNext();
        } else if (tried != null) {
            report(why, tried.route);
        } else if (why.reason() != Reason.NO_ROUTE || options.leavesTcpNetwork()) {
            outcome.failed(why);
        } else {
            try {
                networks.whenFresh(() -> report(why, null));
            } catch (Throwable error) {
                InternalErrors.record(error);
                outcome.failed(why);
            }
        }
    }

    private void report(FallbackCause why, RailBalancer.@Nullable Route route) {
        FallbackCause cause = why;
        try {
            cause = new FallbackCause(why.reason(), route == null ? withRailAdvice(why) : onRail(why, route));
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        outcome.failed(cause);
    }

    private String onRail(FallbackCause why, RailBalancer.Route route) {
        String text = "at " + route.listener.getAddress().getHostAddress() + " on the rail " + route.rail + ": "
                + why.detail();
        if (options.discovers()) {
            return text;
        }
        String otherHost =
                route.rail.isOneAddress() ? "" : "; if that is not the server's address, add discovery-port=N";
        return switch (why.reason()) {
            case NO_AGENT, WRONG_OWNER -> text + "; the server's bind rule needs that rail too" + otherHost;
            case NO_ROUTE, NO_ANSWER, UNKNOWN_CONNECTION -> text + otherHost;
            default -> text;
        };
    }

    private String withRailAdvice(FallbackCause why) {
        List<String> subnets =
                networks.rdmaSubnetsApartFrom(offer.addresses().client().getAddress());
        return subnets.isEmpty()
                ? why.detail()
                : why.detail() + "; RDMA has a network of its own here, so add rail=" + String.join(",", subnets)
                        + " to the rules at both ends, or discovery-port=N if a host's addresses have unrelated host parts";
    }

    /** An agent of any release refuses an offer of another version, and keeps no record of it. */
    @Override
    public void probe(RailBalancer.Route route, Consumer<Boolean> answered) {
        dial(null, route.listener, Offer.probe(), LinkPath.BESIDE_TCP, SHORT_TIMEOUT_NANOS, new LinkCallback() {
            @Override
            public void linked(Channel link, Answer answer) {
                link.close();
                answered.accept(false);
            }

            @Override
            public void failed(FallbackCause why) {
                answered.accept(why.reason() == Reason.OTHER_VERSION);
            }
        });
    }
}
