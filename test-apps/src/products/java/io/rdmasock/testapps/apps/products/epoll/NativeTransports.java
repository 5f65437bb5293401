package io.rdmasock.testapps.apps.products.epoll;

/** Prints what Netty says of its native transports. By reflection, since io_uring is on few class paths. */
public final class NativeTransports {
    private NativeTransports() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        for (String probe : new String[] {"uring.IoUring", "epoll.Epoll"}) {
            Object cause = Class.forName("io.netty.channel." + probe)
                    .getMethod("unavailabilityCause")
                    .invoke(null);
            System.out.println(probe + " " + (cause == null ? "available" : cause));
        }
    }
}
