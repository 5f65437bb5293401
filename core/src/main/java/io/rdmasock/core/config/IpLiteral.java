package io.rdmasock.core.config;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Parses IP addresses. InetAddress must not be touched before the application's main method has run, because it reads
 * properties such as {@code java.net.preferIPv4Stack} once, and programs set them there.
 */
final class IpLiteral {
    private static final int V6_BYTES = 16;

    private IpLiteral() {}

    /** Returns 4 or 16 bytes, or null. */
    static byte @Nullable [] parse(String text) {
        return text.indexOf(':') >= 0 ? parseV6(text) : parseV4(text);
    }

    private static byte @Nullable [] parseV4(String text) {
        String[] parts = text.split("\\.", -1);
        byte[] address = new byte[4];
        if (parts.length != address.length) {
            return null;
        }
        for (int i = 0; i < address.length; i++) {
            long part = Words.number(parts[i]);
            if (part < 0 || part > 255) {
                return null;
            }
            address[i] = (byte) part;
        }
        return address;
    }

    private static byte @Nullable [] parseV6(String text) {
        int gap = text.indexOf("::");
        byte[] head = groups(gap < 0 ? text : text.substring(0, gap), gap < 0);
        byte[] tail = groups(gap < 0 ? "" : text.substring(gap + 2), true);
        if (head == null
                || tail == null
                || (gap < 0 ? head.length != V6_BYTES : head.length + tail.length >= V6_BYTES)) {
            return null;
        }
        return ByteBuffer.allocate(V6_BYTES)
                .put(head)
                .put(V6_BYTES - tail.length, tail)
                .array();
    }

    private static byte @Nullable [] groups(String text, boolean mayEndInV4) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        String[] groups = text.isEmpty() ? new String[0] : text.split(":", -1);
        for (int i = 0; i < groups.length; i++) {
            byte[] v4 = mayEndInV4 && i == groups.length - 1 ? parseV4(groups[i]) : null;
            if (v4 != null) {
                bytes.writeBytes(v4);
            } else if (groups[i].matches("[0-9a-fA-F]{1,4}")) {
                int group = Integer.parseInt(groups[i], 16);
                bytes.write(group >> Byte.SIZE);
                bytes.write(group);
            } else {
                return null;
            }
        }
        return bytes.toByteArray();
    }
}
