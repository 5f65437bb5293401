package io.rdmasock.agent.rewrite;

import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;

/**
 * Finds the methods of a class that may make certain calls, without decoding their code. ASM copies all other methods
 * as they are, which is several times faster in a JVM that has just started.
 */
final class MethodFilter {
    private static final int METHOD_TAG = 10;
    private static final int INTERFACE_METHOD_TAG = 11;

    // A field or a method:  | access u16 | name u16 | descriptor u16 | count u16 | attributes |
    // An attribute:         | name u16 | length u32 | content |
    private static final int ATTRIBUTE_COUNT = 6;
    private static final int ATTRIBUTE_HEADER = 6;

    private final byte[] classFile;
    private final ClassReader reader;

    /** By index in the constant pool. */
    private final boolean[] isWanted;

    /** Where the next method starts. */
    private int position;

    /** @param calls the methods of {@link HookPoints#PACKAGE} to look for, each as {@code Owner.method} */
    MethodFilter(byte[] classFile, ClassReader reader, Set<String> calls) {
        this.classFile = classFile;
        this.reader = reader;
        isWanted = new boolean[reader.getItemCount()];
        char[] buffer = new char[reader.getMaxStringLength()];
        for (int i = 1; i < isWanted.length; i++) {
            int item = reader.getItem(i);
            if (item != 0 && (classFile[item - 1] == METHOD_TAG || classFile[item - 1] == INTERFACE_METHOD_TAG)) {
                String owner = reader.readClass(item, buffer);
                String name = reader.readUTF8(reader.getItem(reader.readUnsignedShort(item + 2)), buffer);
                isWanted[i] = owner.startsWith(HookPoints.PACKAGE) && calls.contains(HookPoint.anchorOf(owner, name));
            }
        }
        // After the pool:  | access u16 | this u16 | super u16 | interfaces | fields | methods |, each list with a
        // count.
        int interfaces = reader.header + 6;
        int fields = interfaces + 2 + 2 * reader.readUnsignedShort(interfaces);
        position = fields + 2;
        for (int left = reader.readUnsignedShort(fields); left > 0; left--) {
            skipMember();
        }
        position += 2;
    }

    private void skipMember() {
        int attributes = reader.readUnsignedShort(position + ATTRIBUTE_COUNT);
        for (position += ATTRIBUTE_COUNT + 2; attributes > 0; attributes--) {
            position += ATTRIBUTE_HEADER + reader.readInt(position + 2);
        }
    }

    /** To be called once for each method, in order. Other bytes can look like a call, so it errs towards true. */
    boolean nextMayCall() {
        int start = position;
        skipMember();
        for (int at = start; at < position - 2; at++) {
            int opcode = classFile[at] & 0xff;
            if (opcode >= Opcodes.INVOKEVIRTUAL && opcode <= Opcodes.INVOKEINTERFACE) {
                int index = reader.readUnsignedShort(at + 1);
                if (index < isWanted.length && isWanted[index]) {
                    return true;
                }
            }
        }
        return false;
    }
}
