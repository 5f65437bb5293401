#include "addresses.h"

#include "common/fabric.h"
#include "common/pipes.h"
#include "verbs/device.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#define WILDCARD "*"
#define FIRST_EPHEMERAL_PORT 32768
#define EPHEMERAL_PORTS 28000

struct host {
    char text[INET6_ADDRSTRLEN];
};

static struct host host_of(const void *address) {
    const struct sockaddr_in *v4 = address;
    const struct sockaddr_in6 *v6 = address;
    struct host host = {WILDCARD};
    if (v4->sin_family == AF_INET && v4->sin_addr.s_addr) {
        inet_ntop(AF_INET, &v4->sin_addr, host.text, sizeof host.text);
    } else if (v4->sin_family == AF_INET6 && !IN6_IS_ADDR_UNSPECIFIED(&v6->sin6_addr)) {
        inet_ntop(AF_INET6, &v6->sin6_addr, host.text, sizeof host.text);
    }
    return host;
}

static bool is_wildcard(const struct sockaddr_in6 *address) {
    return !strcmp(host_of(address).text, WILDCARD);
}

static bool is_loopback(const struct sockaddr_in6 *address) {
    return !strncmp(host_of(address).text, "127.", 4) || !strcmp(host_of(address).text, "::1");
}

static int device_of(const struct sockaddr_in6 *address) {
    struct ifaddrs *all;
    if (is_wildcard(address) || getifaddrs(&all)) {
        return NO_DEVICE;
    }
    unsigned device = DEVICES;
    for (struct ifaddrs *each = all; each; each = each->ifa_next) {
        if (each->ifa_addr && !strcmp(host_of(each->ifa_addr).text, host_of(address).text)) {
            sscanf(each->ifa_name, "eth%u", &device);
        }
    }
    freeifaddrs(all);
    if (device >= DEVICES || fabric->settings[device].removed) {
        return NO_DEVICE;
    }
    refresh_device(device);
    return device;
}

/* An abstract name, so that the network namespace holds the port space, and a dead process frees its ports. */
static struct sockaddr_un socket_name(const char *host, in_port_t port) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "softnic/%s/%d", host, ntohs(port));
    return name;
}

static int take_port(int socket, struct sockaddr_in6 *address) {
    bool takes_any = !address->sin6_port;
    for (int tries = takes_any ? EPHEMERAL_PORTS : 1; tries > 0; tries--) {
        if (takes_any) {
            address->sin6_port = htons(FIRST_EPHEMERAL_PORT + ++fabric->serials % EPHEMERAL_PORTS);
        }
        struct sockaddr_un name = socket_name(host_of(address).text, address->sin6_port);
        if (bind(socket, (struct sockaddr *) &name, sizeof name) == 0) {
            return 0;
        }
    }
    return EADDRINUSE;
}

int bind_id(struct id *id, struct sockaddr_in6 address) {
    if (id->socket >= 0) {
        return EINVAL;
    }
    /* As in the kernel, loopback can be bound, but gives the id no device. */
    int device = device_of(&address);
    if (device == NO_DEVICE && !is_wildcard(&address) && !is_loopback(&address)) {
        return ENODEV;
    }
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return errno;
    }
    int error = take_port(fd, &address);
    if (error) {
        close(fd);
        return error;
    }
    id->socket = fd;
    id->local = address;
    id->device = device;
    return 0;
}

int resolve_address(struct id *id, struct sockaddr_in6 source, struct sockaddr_in6 destination) {
    if (id->state != IDLE) {
        return EINVAL;
    }
    if (id->socket < 0 && !is_wildcard(&source)) {
        int error = bind_id(id, source);
        if (error) {
            return error;
        }
    }
    id->peer_device = device_of(&destination);
    if (id->peer_device == NO_DEVICE) {
        raise_event(id, RDMA_CM_EVENT_ADDR_ERROR, -EHOSTUNREACH, NULL);
        return 0;
    }
    /* The route to an address of this host starts at that same address. */
    struct sockaddr_in6 routed = destination;
    routed.sin6_port = id->socket < 0 ? source.sin6_port : id->local.sin6_port;
    int error = id->socket < 0 ? bind_id(id, routed) : 0;
    if (error) {
        return error;
    }
    if (id->device == NO_DEVICE) {
        id->local = routed;
        id->device = id->peer_device;
    }
    id->remote = destination;
    id->state = RESOLVED;
    raise_event(id, RDMA_CM_EVENT_ADDR_RESOLVED, 0, NULL);
    return 0;
}

static bool connects_to(struct id *id, const char *host) {
    struct sockaddr_un name = socket_name(host, id->remote.sin6_port);
    return connect(id->socket, (struct sockaddr *) &name, sizeof name) == 0;
}

bool find_listener(struct id *id) {
    return connects_to(id, host_of(&id->remote).text) || connects_to(id, WILDCARD);
}
