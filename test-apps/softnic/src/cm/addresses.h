/* An address belongs to the device softN if it is on the interface ethN. Both families fit into a sockaddr_in6. */
#pragma once
#include "ids.h"

#pragma GCC visibility push(hidden)

/* Each returns 0 or an errno. */
int bind_id(struct id *id, struct sockaddr_in6 address);
int resolve_address(struct id *id, struct sockaddr_in6 source, struct sockaddr_in6 destination);

/* Connects the id's socket to that of the listener at its remote address, if there is one. */
bool find_listener(struct id *id);

#pragma GCC visibility pop
