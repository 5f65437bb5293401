package io.rdmasock.testapps.bench;

/**
 * One measurement.
 *
 * @param p99 in the value's unit, or NaN
 * @param cpuSecondsPerGib of both ends together, or NaN
 */
record Sample(double value, double p99, double cpuSecondsPerGib) {
    static Sample of(double value) {
        return new Sample(value, Double.NaN, Double.NaN);
    }
}
