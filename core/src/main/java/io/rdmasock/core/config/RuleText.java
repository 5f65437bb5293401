package io.rdmasock.core.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

/**
 * Reads a rule file in UTF-8, UTF-16 or Latin-1.
 *
 * <p>No charset detector is used. The small ones can't read UTF-16 without a byte-order mark, and statistical ones
 * mistake a short Latin-1 file for another charset, which would change a file name silently.
 */
final class RuleText {
    static final int MAX_BYTES = 1 << 20;

    private RuleText() {}

    static String read(String file) throws ConfigException {
        // java.nio.file would load the network library, which start-up must not do; see IpLiteral.
        try (InputStream in = new FileInputStream(file)) {
            byte[] bytes = new BufferedInputStream(in).readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new ConfigException("the file is larger than 1 MiB, so it can't be a rule file");
            }
            return decode(bytes);
        } catch (IOException e) {
            String message = String.valueOf(e.getMessage());
            String cause = message.startsWith(file + " (")
                    ? message.substring(file.length() + 2, message.length() - 1)
                    : message;
            throw new ConfigException("can't read the rule file: " + cause);
        }
    }

    static String decode(byte[] bytes) {
        Charset charset = unicodeCharset(bytes);
        String text = new String(bytes, charset);
        if (charset.equals(UTF_8) && text.indexOf('\uFFFD') >= 0) {
            // What is not valid UTF-8 is Latin-1. An editor may have left UTF-8's byte-order mark in it.
            text = new String(bytes, ISO_8859_1).replace("\u00EF\u00BB\u00BF", "");
        }
        // Joined files have byte-order marks in the middle, and text from a web page has no-break spaces.
        return text.replace("\uFEFF", "").replace('\u00A0', ' ');
    }

    /** A rule file starts with an ASCII character or a byte-order mark, so its first two bytes identify UTF-16. */
    private static Charset unicodeCharset(byte[] bytes) {
        int start = bytes.length < 2 ? -1 : ByteBuffer.wrap(bytes).getChar();
        if (start == 0xFEFF || start >> Byte.SIZE == 0) {
            return StandardCharsets.UTF_16BE;
        }
        return start == 0xFFFE || (start & 0xFF) == 0 ? StandardCharsets.UTF_16LE : UTF_8;
    }
}
