/*
 * Lets SMC-R use rxe0 for connections through eth0, as smc_pnet and smcr would. Debian has no smc-tools.
 * rxe speaks only RoCE v2, for which both ends also need the same enterprise id (EID).
 */
#include <linux/genetlink.h>
#include <linux/smc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static struct {
    struct nlmsghdr head;
    struct genlmsghdr command;
    char attributes[4096];
} message;

static void fail(const char *step, const char *reason) {
    fprintf(stderr, "smc-setup: %s: %s\n", step, reason);
    exit(1);
}

static void begin(int family, int command, int flags) {
    memset(&message, 0, sizeof message);
    message.head = (struct nlmsghdr){NLMSG_LENGTH(GENL_HDRLEN), family, NLM_F_REQUEST | flags};
    message.command = (struct genlmsghdr){command, 1};
}

static void add(int type, const char *text) {
    struct nlattr *next = (void *)((char *)&message + message.head.nlmsg_len);
    *next = (struct nlattr){NLA_HDRLEN + strlen(text) + 1, type};
    strcpy((char *)(next + 1), text);
    message.head.nlmsg_len += NLA_ALIGN(next->nla_len);
}

/* Sends the message, and replaces it with the kernel's answer. */
static void ask(const char *step) {
    int kernel = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
    if (send(kernel, &message, message.head.nlmsg_len, 0) < 0 || recv(kernel, &message, sizeof message, 0) < 0) {
        fail(step, "no answer over netlink");
    }
    close(kernel);
    struct nlmsgerr *answer = NLMSG_DATA(&message.head);
    if (message.head.nlmsg_type == NLMSG_ERROR && answer->error != 0) {
        fail(step, strerror(-answer->error));
    }
}

static int family(const char *name) {
    begin(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);
    add(CTRL_ATTR_FAMILY_NAME, name);
    ask(name);
    struct nlattr *at = (void *)message.attributes;
    while (at->nla_type != CTRL_ATTR_FAMILY_ID) {
        if (at->nla_len == 0) {
            fail(name, "the answer has no family id");
        }
        at = (void *)((char *)at + NLA_ALIGN(at->nla_len));
    }
    return *(__u16 *)(at + 1);
}

int main(void) {
    begin(family(SMCR_GENL_FAMILY_NAME), SMC_PNETID_ADD, NLM_F_ACK);
    add(SMC_PNETID_NAME, "LAB");
    add(SMC_PNETID_ETHNAME, "eth0");
    add(SMC_PNETID_IBNAME, "rxe0");
    ask("adding the physical network id");

    char eid[SMC_MAX_EID_LEN + 1];
    snprintf(eid, sizeof eid, "%-*s", SMC_MAX_EID_LEN, "LAB");
    begin(family(SMC_GENL_FAMILY_NAME), SMC_NETLINK_ADD_UEID, NLM_F_ACK);
    add(SMC_NLA_EID_TABLE_ENTRY, eid);
    ask("adding the enterprise id");
    return 0;
}
