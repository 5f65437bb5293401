package io.rdmasock.testapps.bench;

/**
 * What the agent is compared with. A target that is NaN does not apply.
 *
 * @param target the bound on our figure divided by the peer's; for an overhead, on our figure minus the peer's
 * @param cpuTarget the most that our CPU time may be, divided by the peer's
 * @param p99Target the most that our 99th percentile may be, divided by the peer's
 * @param allowance what a JVM's start may add to our time and to our CPU time, beyond the targets
 * @param isOtherBuild whether the peer is another build of the agent
 */
record Rival(
        Candidate peer, double target, double cpuTarget, double p99Target, double allowance, boolean isOtherBuild) {
    static final double NO_TARGET = Double.NaN;

    Rival(Candidate peer, double target) {
        this(peer, target, NO_TARGET, NO_TARGET, 0, false);
    }

    static Rival otherBuild(Candidate peer) {
        return new Rival(peer, NO_TARGET, NO_TARGET, NO_TARGET, 0, true);
    }

    Rival cpuAtMost(double ratio) {
        return new Rival(peer, target, ratio, p99Target, allowance, isOtherBuild);
    }

    Rival allowing(double seconds) {
        return new Rival(peer, target, cpuTarget, p99Target, seconds, isOtherBuild);
    }

    Rival p99AtMost(double ratio) {
        return new Rival(peer, target, cpuTarget, ratio, allowance, isOtherBuild);
    }
}
