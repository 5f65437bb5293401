package io.rdmasock.testapps.bench;

/**
 * One measurement.
 *
 * @param p99 the 99th percentile of an operation's time in microseconds, or NaN
 * @param cpu the CPU time of both ends together, in the {@link Unit#cpu} of the value's unit, or NaN
 */
record Sample(double value, double p99, double cpu) {
    static Sample of(double value) {
        return new Sample(value, Double.NaN, Double.NaN);
    }

    static Sample withCpu(double value, double cpu) {
        return new Sample(value, Double.NaN, cpu);
    }
}
