/* Decodes the commands that librdmacm writes to its channel. */
#pragma once

#pragma GCC visibility push(hidden)

/* Needs cm_mutex. Returns 0 or an errno. */
int obey(int channel, const void *command);

#pragma GCC visibility pop
