package io.rdmasock.core.wire;

import io.rdmasock.core.common.NetdevAddress;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A client's query for the RDMA addresses of its server. The answer repeats the query's head, and fills its padding in.
 *
 * <pre>
 * big-endian:  | "RSKD" | kind u8 | count u8 | 0 u16 | ports and addresses as in an offer, 36 bytes | number u64 |
 * a query:     | zeros, as many as the longest answer has bytes here |
 * an answer:   | count times: address, 16 bytes | prefix length u8 |
 * </pre>
 *
 * It has no version. Two releases find out from the offer that they differ, so no release may change it.
 *
 * @param number random, so that an answer has to come from someone who has seen the query
 */
public record Discovery(AddressPair connection, long number) {
    public static final int MAX_ADDRESSES = 32;

    private static final int MAGIC = 0x52534B44;
    private static final int KIND = 4;
    private static final int COUNT = 5;
    private static final int NUMBER = Offer.BYTES;
    private static final int HEAD_BYTES = NUMBER + Long.BYTES;
    private static final int ENTRY_BYTES = MappedAddress.BYTES + 1;
    private static final byte QUERY = 1;
    private static final byte ANSWER = 2;

    public static final int QUERY_BYTES = HEAD_BYTES + MAX_ADDRESSES * ENTRY_BYTES;

    public byte[] query() {
        return head(QUERY, QUERY_BYTES);
    }

    /** Returns null unless the bytes are a whole query, so no answer is longer than what asked for it. */
    public static @Nullable Discovery ofQuery(byte[] encoded) {
        return encoded.length < QUERY_BYTES ? null : ofHead(encoded, QUERY);
    }

    /** Addresses past {@link #MAX_ADDRESSES} are left out. */
    public byte[] answer(List<NetdevAddress> addresses) {
        int count = Math.min(addresses.size(), MAX_ADDRESSES);
        byte[] answer = head(ANSWER, HEAD_BYTES + count * ENTRY_BYTES);
        ByteBuffer bytes = ByteBuffer.wrap(answer).put(COUNT, (byte) count);
        for (int i = 0; i < count; i++) {
            int entry = HEAD_BYTES + i * ENTRY_BYTES;
            MappedAddress.put(bytes, entry, addresses.get(i).address());
            bytes.put(entry + MappedAddress.BYTES, (byte) addresses.get(i).prefixBits());
        }
        return answer;
    }

    /** Returns null unless the bytes answer this query, and name only addresses that another host can have. */
    public @Nullable List<NetdevAddress> addressesIn(byte[] answer) {
        if (answer.length < HEAD_BYTES || !equals(ofHead(answer, ANSWER))) {
            return null;
        }
        int count = Byte.toUnsignedInt(answer[COUNT]);
        if (count > MAX_ADDRESSES || answer.length != HEAD_BYTES + count * ENTRY_BYTES) {
            return null;
        }
        List<NetdevAddress> addresses = new ArrayList<>();
        for (int entry = HEAD_BYTES; entry < answer.length; entry += ENTRY_BYTES) {
            InetAddress address = MappedAddress.get(ByteBuffer.wrap(answer), entry);
            int prefixBits = Byte.toUnsignedInt(answer[entry + MappedAddress.BYTES]);
            if (prefixBits > address.getAddress().length * Byte.SIZE || !NetdevAddress.isForOtherHosts(address)) {
                return null;
            }
            addresses.add(new NetdevAddress(address, prefixBits));
        }
        return addresses;
    }

    private byte[] head(byte kind, int length) {
        ByteBuffer bytes =
                ByteBuffer.allocate(length).putInt(0, MAGIC).put(KIND, kind).putLong(NUMBER, number);
        Offer.putAddresses(bytes, connection);
        return bytes.array();
    }

    private static @Nullable Discovery ofHead(byte[] encoded, byte kind) {
        ByteBuffer bytes = ByteBuffer.wrap(encoded);
        return bytes.getInt(0) == MAGIC && bytes.get(KIND) == kind
                ? new Discovery(Offer.addressesIn(bytes), bytes.getLong(NUMBER))
                : null;
    }
}
