package io.rdmasock.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.bindings.libc.CStruct;
import io.rdmasock.bindings.libc.LibcConstants;
import io.rdmasock.bindings.libc.LibcStructs;
import io.rdmasock.bindings.verbs.VerbsConstants;
import io.rdmasock.bindings.verbs.VerbsStructs;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds every size, offset and constant to what gcc says of the installed headers. */
class LayoutsTest {
    private static final String LIBC_HEADERS = "errno.h fcntl.h poll.h unistd.h netinet/in.h netinet/tcp.h sys/epoll.h"
            + " sys/eventfd.h sys/timerfd.h sys/mman.h sys/resource.h sys/socket.h linux/sockios.h sys/ioctl.h linux/netlink.h"
            + " linux/sock_diag.h linux/inet_diag.h sys/un.h sys/uio.h sched.h";

    @TempDir
    Path folder;

    @Test
    void libcLayoutsAreTheCompilers() throws Exception {
        compare(LIBC_HEADERS, LibcStructs.class, LibcConstants.class);
    }

    @Test
    void verbsLayoutsAreTheCompilers() throws Exception {
        needs(Files.exists(Path.of("/usr/include/rdma/rdma_cma.h")), "libibverbs-dev and librdmacm-dev");
        compare("infiniband/verbs.h rdma/rdma_cma.h", VerbsStructs.class, VerbsConstants.class);
    }

    /** A user's machine may lack the headers; CI may not. */
    private static void needs(boolean present, String what) {
        if (System.getenv("CI") == null) {
            org.junit.jupiter.api.Assumptions.assumeTrue(present, "needs " + what);
        }
    }

    private void compare(String headers, Class<?> structs, Class<?> constants) throws Exception {
        needs(Files.exists(Path.of("/usr/bin/gcc")), "gcc");
        Map<String, Integer> ours = new TreeMap<>();
        for (Field constant : constants.getFields()) {
            ours.put(constant.getName(), constant.getInt(null));
        }
        for (Class<?> layout : structs.getClasses()) {
            String struct = layout.getAnnotation(CStruct.class).value();
            for (Field field : layout.getFields()) {
                String member = field.getName().toLowerCase(Locale.ROOT).replace("__", ".");
                String expression =
                        member.equals("size") ? "sizeof(" + struct + ")" : "offsetof(" + struct + ", " + member + ")";
                ours.put(expression, field.getInt(null));
            }
        }
        assertThat(ours).hasSizeGreaterThan(50).isEqualTo(askCompiler(headers, ours.keySet()));
    }

    private Map<String, Integer> askCompiler(String headers, Set<String> expressions) throws Exception {
        StringBuilder source = new StringBuilder("#define _GNU_SOURCE\n#include <stddef.h>\n#include <stdio.h>\n");
        Stream.of(headers.split(" ")).forEach(header -> source.append("#include <%s>\n".formatted(header)));
        source.append("int main(void) {\n");
        expressions.forEach(it -> source.append("printf(\"%s=%%d\\n\", (int) (%s));\n".formatted(it, it)));
        Files.writeString(folder.resolve("layouts.c"), source.append("}\n"));
        run("gcc", "-o", "layouts", "layouts.c");
        return run("./layouts")
                .lines()
                .map(line -> line.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> Integer.parseInt(pair[1])));
    }

    private String run(String... command) throws Exception {
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
