/* Opens an SMC socket wherever a program asks for a TCP socket, as smc_run does. Debian has no smc-tools. */
#include <netinet/in.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMCPROTO_SMC, SMCPROTO_SMC6 };

int socket(int domain, int type, int protocol) {
    bool stream = (type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) == SOCK_STREAM;
    bool tcp = (domain == AF_INET || domain == AF_INET6) && stream && (protocol == 0 || protocol == IPPROTO_TCP);
    if (tcp) {
        return syscall(SYS_socket, AF_SMC, type, domain == AF_INET6 ? SMCPROTO_SMC6 : SMCPROTO_SMC);
    }
    return syscall(SYS_socket, domain, type, protocol);
}
