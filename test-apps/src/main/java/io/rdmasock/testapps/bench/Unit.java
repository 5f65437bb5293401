package io.rdmasock.testapps.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/** What a comparison's figures count. */
enum Unit {
    MICROSECONDS("us", false, Cpu.MICROS_EACH),
    ADDED_MICROSECONDS("us", false, Cpu.MICROS_EACH),
    SECONDS("s", false, Cpu.SECONDS),
    MILLISECONDS("ms", false, Cpu.SECONDS),
    MEBIBYTES("MiB", false, Cpu.SECONDS),
    KIBIBYTES("KiB", false, Cpu.SECONDS),
    METHODS("methods", false, Cpu.SECONDS),
    CLASSES("classes", false, Cpu.SECONDS),
    DESCRIPTORS("descriptors", false, Cpu.SECONDS),
    PERCENT("% of a core", false, Cpu.SECONDS),
    PERCENT_BY_SEND("% by SEND", true, Cpu.SECONDS),
    GIGABYTES_A_SECOND("GB/s", true, Cpu.SECONDS_PER_GIB),
    MEGABYTES_A_SECOND("MB/s", true, Cpu.SECONDS_PER_GIB),
    THOUSANDS_A_SECOND("k/s", true, Cpu.MICROS_EACH);

    /** The unit of the CPU time that stands beside a figure. */
    enum Cpu {
        MICROS_EACH("us CPU", "cpuMicrosEach"),
        SECONDS("s CPU", "cpuSeconds"),
        SECONDS_PER_GIB("CPU s/GiB", "cpuSecondsPerGib");

        final String symbol;
        final String jsonName;

        Cpu(String symbol, String jsonName) {
            this.symbol = symbol;
            this.jsonName = jsonName;
        }
    }

    final String symbol;
    final boolean moreIsBetter;
    final Cpu cpu;

    Unit(String symbol, boolean moreIsBetter, Cpu cpu) {
        this.symbol = symbol;
        this.moreIsBetter = moreIsBetter;
        this.cpu = cpu;
    }

    /** Whether figures are compared by their difference, and not by their ratio. */
    boolean isOverhead() {
        return this == ADDED_MICROSECONDS
                || this == MILLISECONDS
                || this == MEBIBYTES
                || this == KIBIBYTES
                || this == METHODS
                || this == CLASSES
                || this == DESCRIPTORS
                || this == PERCENT;
    }
}
