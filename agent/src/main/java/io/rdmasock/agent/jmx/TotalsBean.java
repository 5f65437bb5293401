package io.rdmasock.agent.jmx;

import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.control.AgentStatus;
import io.rdmasock.core.metrics.Totals;
import java.lang.management.ManagementFactory;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.ObjectName;
import javax.management.ReflectionException;

/**
 * Shows the fields of {@code stat --json}, and the counts by reason, as read-only attributes, each with a capital first letter. An MXBean
 * interface would repeat the list of fields, and would take a new snapshot for each attribute of one request.
 */
final class TotalsBean implements DynamicMBean {
    private final AgentStatus status;

    private TotalsBean(AgentStatus status) {
        this.status = status;
    }

    static void register(AgentStatus status) {
        try {
            ManagementFactory.getPlatformMBeanServer()
                    .registerMBean(new TotalsBean(status), new ObjectName("io.rdmasock:type=Agent"));
        } catch (JMException | RuntimeException e) {
            Log.line("the JMX bean can't be registered: " + e);
        }
    }

    private Map<String, Object> attributes() {
        Map<String, Object> attributes = new LinkedHashMap<>();
        status.summary().forEach((name, value) -> attributes.put(capitalised(name), value));
        Totals totals = status.engine().totals();
        for (Reason reason : Reason.values()) {
            String name = Stream.of(reason.code().split("-", -1))
                    .map(TotalsBean::capitalised)
                    .collect(Collectors.joining());
            attributes.put("StayedOnTcp" + name, totals.stayedOnTcp(reason));
            attributes.put("MovedBack" + name, totals.movedBack(reason));
        }
        return attributes;
    }

    private static String capitalised(String word) {
        return Character.toUpperCase(word.charAt(0)) + word.substring(1);
    }

    @Override
    public Object getAttribute(String name) throws AttributeNotFoundException {
        Object value = attributes().get(name);
        if (value == null) {
            throw new AttributeNotFoundException(name);
        }
        return value;
    }

    @Override
    public AttributeList getAttributes(String[] names) {
        Map<String, Object> now = attributes();
        AttributeList found = new AttributeList();
        for (String name : names) {
            if (now.containsKey(name)) {
                found.add(new javax.management.Attribute(name, now.get(name)));
            }
        }
        return found;
    }

    @Override
    public MBeanInfo getMBeanInfo() {
        MBeanAttributeInfo[] infos = attributes().entrySet().stream()
                .map(each -> new MBeanAttributeInfo(
                        each.getKey(), each.getValue().getClass().getName(), each.getKey(), true, false, false))
                .toArray(MBeanAttributeInfo[]::new);
        return new MBeanInfo(getClass().getName(), "What rdma-sock has carried", infos, null, null, null);
    }

    @Override
    public void setAttribute(javax.management.Attribute attribute) throws AttributeNotFoundException {
        throw new AttributeNotFoundException(attribute.getName() + " can't be set");
    }

    @Override
    public AttributeList setAttributes(AttributeList attributes) {
        return new AttributeList();
    }

    @Override
    public Object invoke(String name, Object[] arguments, String[] signature) throws ReflectionException {
        throw new ReflectionException(new NoSuchMethodException(name));
    }
}
