package io.rdmasock.agent.cli;

import io.rdmasock.core.link.verbs.PortMtu;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * What a measurement depends on at one end. Numbers that are unknown are 0.
 *
 * @param device empty on shm
 */
record Conditions(String governor, String device, int mtu, double gigabits) {
    static Conditions here(String device) {
        RdmaPort port = HostInfo.THIS.port(device);
        PortMtu mtu = port == null ? null : port.mtu();
        return new Conditions(
                HostInfo.THIS.governor(), device, mtu == null ? 0 : mtu.active(), port == null ? 0 : port.gigabits());
    }

    void sendTo(Probe probe) throws IOException {
        probe.sendText(governor);
        probe.sendText(device);
        probe.send(ByteBuffer.allocate(12).putInt(mtu).putDouble(gigabits).flip());
    }

    static Conditions readFrom(DataInputStream in) throws IOException {
        return new Conditions(in.readUTF(), in.readUTF(), in.readInt(), in.readDouble());
    }

    List<String> differencesFrom(Conditions server) {
        List<String> warnings = new ArrayList<>();
        if (!governor.equals(server.governor)) {
            warnings.add("the CPU governors differ: \"" + governor + "\" here and \"" + server.governor
                    + "\" at the server");
        }
        if (mtu != server.mtu) {
            warnings.add("the MTUs differ: " + mtu + " here and " + server.mtu + " at the server");
        }
        return warnings;
    }

    List<String> lineRateWarnings(double bytesPerSecond) {
        double measured = bytesPerSecond * Byte.SIZE / 1e9;
        return gigabits > 0 && measured > gigabits
                ? List.of(String.format(
                        Locale.ROOT,
                        "%.1f Gb/s is more than the line rate of %s, %.1f Gb/s: the bytes did not cross its cable",
                        measured,
                        device,
                        gigabits))
                : List.of();
    }
}
