#include "sysfs.h"

#include "common/fabric.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* Replaces the file in one step, because a program may be reading it. */
__attribute__((format(printf, 3, 4))) static void put(const char *folder, const char *name, const char *format, ...) {
    char draft[PATH_MAX], path[PATH_MAX];
    FILE *file = fopen(fabric_path(draft, "draft-%d", getpid()), "w");
    if (!file) {
        err(2, "%s", draft);
    }
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    make_parents(fabric_path(path, "%s/%s", folder, name));
    if (fclose(file) || rename(draft, path)) {
        err(2, "%s", path);
    }
}

static void describe(int device, const char *folder) {
    volatile struct settings *settings = &fabric->settings[device];
    uint64_t guid = guid_of(device);
    put(folder, "node_type", settings->iwarp ? "4: RNIC" : "1: CA");
    put(folder, "node_guid", "%04lx:%04lx:%04lx:%04lx", guid >> 48, guid >> 32 & 0xFFFF, guid >> 16 & 0xFFFF,
            guid & 0xFFFF);
    put(folder, "node_desc", "software device for tests");
    put(folder, "fw_ver", "softnic");
    put(folder, "device/uevent", "DRIVER=softnic");
    put(folder, "ports/1/state", settings->down ? "1: DOWN" : "4: ACTIVE");
    put(folder, "ports/1/phys_state", settings->down ? "3: Disabled" : "5: LinkUp");
    put(folder, "ports/1/link_layer", "Ethernet");
    put(folder, "ports/1/rate", "%lu Gb/sec (4X)", settings->port_gbps);
    put(folder, "ports/1/gids/0", "0000:0000:0000:0000:0000:ffff:c612:%02x01", device);
    put(folder, "ports/1/gid_attrs/types/0", "RoCE v2");
    put(folder, "ports/1/gid_attrs/ndevs/0", "eth%d", device);
}

void publish_device(int device) {
    char name[64], folder[PATH_MAX], link[PATH_MAX];
    snprintf(name, sizeof name, "sys/class/infiniband_verbs/uverbs%d", device);
    put(name, "ibdev", "soft%d", device);
    snprintf(name, sizeof name, "sys/class/net/eth%d", device);
    put(name, "mtu", "9000");
    snprintf(name, sizeof name, "uverbs%d", device);
    put("dev/infiniband", name, "soft%d", device);
    put("dev/infiniband", "rdma_cm", "softnic");

    /* As in the real sysfs, the class holds only a link. So a device comes and goes in one step. */
    snprintf(name, sizeof name, "sys/devices/soft%d", device);
    describe(device, name);
    make_parents(fabric_path(link, "sys/class/infiniband/soft%d", device));
    if (fabric->settings[device].removed) {
        unlink(link);
    } else if (access(link, F_OK) && symlink(fabric_path(folder, "%s", name), link)) {
        err(2, "%s", link);
    }
}
