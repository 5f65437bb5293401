package io.rdmasock.agent.cli;

import io.rdmasock.core.link.verbs.PortMtu;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What a selftest says about one end. It is redacted when it is made, so the peer learns no more than the report has.
 *
 * @param facts the versions and the rule, by their names in the report
 */
record EndReport(Map<String, String> facts, List<Port> ports, List<Finding> findings) {
    private static final int MAX_ITEMS = 1024;
    private static final int MAX_MTU = 1 << 20;

    /**
     * One RDMA port. An MTU that is unknown is 0.
     *
     * @param isUsed whether this test's links would take it
     */
    record Port(
            String name,
            RdmaPort.Transport transport,
            Map<String, String> facts,
            int mtu,
            int interfaceMtu,
            boolean isUsed) {
        private Map<String, Object> fields() {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("device", name);
            fields.put("transport", transport.text);
            fields.putAll(facts);
            fields.put("mtu", mtu);
            fields.put("interfaceMtu", interfaceMtu);
            fields.put("used", isUsed);
            return fields;
        }
    }

    static EndReport of(
            String version, String rule, List<RdmaPort> usedPorts, List<Finding> findings, Redactor redactor) {
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("version", version);
        facts.put("kernel", redactor.label(System.getProperty("os.version")));
        facts.put("architecture", System.getProperty("os.arch"));
        facts.put("jdk", redactor.label(Runtime.version() + " (" + System.getProperty("java.vendor") + ")"));
        facts.put("rule", redactor.text(rule));
        return new EndReport(
                facts,
                HostInfo.THIS.ports().stream()
                        .map(port -> describe(port, usedPorts.contains(port), redactor))
                        .toList(),
                findings.stream()
                        .map(each -> new Finding(
                                each.check(), each.level(), redactor.text(each.text()), redactor.text(each.remedy())))
                        .toList());
    }

    private static Port describe(RdmaPort port, boolean isUsed, Redactor redactor) {
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("driver", port.driver());
        facts.put("model", port.ofDevice("hca_type"));
        facts.put("firmware", port.ofDevice("fw_ver"));
        facts.put("state", port.ofPort("state"));
        facts.put("speed", port.ofPort("rate"));
        PortMtu mtu = Files.isWritable(HostInfo.THIS.deviceFile(port)) ? port.mtu() : null;
        return new Port(
                redactor.label(port.name()),
                port.transport(),
                facts,
                mtu == null ? 0 : mtu.active(),
                port.netdevs().stream()
                        .mapToInt(HostInfo.THIS::interfaceMtu)
                        .max()
                        .orElse(0),
                isUsed);
    }

    List<Port> usedRocePorts() {
        return ports.stream()
                .filter(port -> port.isUsed && port.transport == RdmaPort.Transport.ROCE)
                .toList();
    }

    /** The names are a promise to users. */
    Map<String, Object> fields() {
        Map<String, Object> fields = new LinkedHashMap<>(facts);
        fields.put("ports", ports.stream().map(Port::fields).toList());
        fields.put("findings", findings.stream().map(Finding::fields).toList());
        return fields;
    }

    void sendTo(Probe probe) throws IOException {
        send(facts, probe);
        probe.sendInt(ports.size());
        for (Port port : ports) {
            probe.sendText(port.name);
            probe.sendText(port.transport.name());
            send(port.facts, probe);
            probe.sendInt(port.mtu);
            probe.sendInt(port.interfaceMtu);
            probe.sendInt(port.isUsed ? 1 : 0);
        }
        probe.sendInt(findings.size());
        for (Finding finding : findings) {
            for (String text : List.of(finding.check(), finding.level().name(), finding.text(), finding.remedy())) {
                probe.sendText(text);
            }
        }
    }

    private static void send(Map<String, String> facts, Probe probe) throws IOException {
        probe.sendInt(facts.size());
        for (Map.Entry<String, String> fact : facts.entrySet()) {
            probe.sendText(fact.getKey());
            probe.sendText(fact.getValue());
        }
    }

    static EndReport readFrom(Probe probe) throws IOException {
        Map<String, String> facts = readFacts(probe);
        List<Port> ports = new ArrayList<>();
        for (int left = probe.receiveInt("its number of ports", 0, MAX_ITEMS); left > 0; left--) {
            ports.add(new Port(
                    probe.in.readUTF(),
                    probe.receiveConstant(RdmaPort.Transport.class),
                    readFacts(probe),
                    probe.receiveInt("an MTU", 0, MAX_MTU),
                    probe.receiveInt("an MTU", 0, MAX_MTU),
                    probe.receiveInt("a flag", 0, 1) == 1));
        }
        List<Finding> findings = new ArrayList<>();
        for (int left = probe.receiveInt("its number of findings", 0, 4 * MAX_ITEMS); left > 0; left--) {
            findings.add(new Finding(
                    probe.in.readUTF(),
                    probe.receiveConstant(Finding.Level.class),
                    probe.in.readUTF(),
                    probe.in.readUTF()));
        }
        return new EndReport(facts, ports, findings);
    }

    private static Map<String, String> readFacts(Probe probe) throws IOException {
        Map<String, String> facts = new LinkedHashMap<>();
        for (int left = probe.receiveInt("its number of facts", 0, 16); left > 0; left--) {
            facts.put(probe.in.readUTF(), probe.in.readUTF());
        }
        return facts;
    }
}
