#include "comm/domain.h"

#include <poll.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

enum { ASK_EVERY_MS = 10, ANSWER_WITHIN_MS = 1000 };

struct name {
    struct sockaddr_un address;
    socklen_t length;
};

static struct name name_of(const char *domain) {
    struct name name = {.address.sun_family = AF_UNIX};
    int length = snprintf(name.address.sun_path + 1, sizeof name.address.sun_path - 1,
                          "uncanny/%u/%.*s", geteuid(), UNC_DOMAIN_MAX, domain);
    name.length = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    return name;
}

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static bool is_this_user(int socket) {
    struct ucred other;
    socklen_t length = sizeof other;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &other, &length) == 0 &&
           other.uid == geteuid();
}

unc_status unc_domain_open(struct unc_root *root, const char *domain) {
    const struct name name = name_of(domain);
    int door = new_socket();
    if (door >= 0 && bind(door, (const struct sockaddr *)&name.address, name.length) == 0 &&
        listen(door, SOMAXCONN) == 0) {
        return unc_hub_open(root, true, door);
    }
    unc_library->explain("commDomain \"%s\" cannot be opened: %m; jobs that start at the same time "
                         "need different names, and each has one rankRoot",
                         domain);
    if (door >= 0) {
        close(door);
    }
    return UNC_COMM;
}

void unc_domain_answer(int door, const struct unc_root *root) {
    int caller = accept4(door, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (caller >= 0) {
        if (is_this_user(caller)) {
            unc_net_send(caller, root, sizeof *root);
        }
        close(caller);
    }
}

/* UNC_NOT_COMPLETE if nobody answers. */
static unc_status ask_once(struct unc_root *root, const char *domain, int caller) {
    const struct name name = name_of(domain);
    if (connect(caller, (const struct sockaddr *)&name.address, name.length) != 0) {
        return UNC_NOT_COMPLETE;
    }
    if (!is_this_user(caller)) {
        return unc_comm_fail(UNC_COMM, "commDomain \"%s\" is held by another user; choose another",
                             domain);
    }
    poll(&(struct pollfd){caller, POLLIN, 0}, 1, ANSWER_WITHIN_MS);
    return recv(caller, root, sizeof *root, 0) == sizeof *root ? UNC_OK : UNC_NOT_COMPLETE;
}

unc_status unc_domain_ask(struct unc_root *root, const char *domain, int root_rank,
                          int64_t deadline) {
    while (unc_library->now() < deadline) {
        int caller = new_socket();
        if (caller < 0) {
            return unc_comm_fail(UNC_COMM, "no socket can be made: %m");
        }
        unc_status status = ask_once(root, domain, caller);
        close(caller);
        if (status != UNC_NOT_COMPLETE) {
            return status;
        }
        poll(NULL, 0, ASK_EVERY_MS);
    }
    return unc_comm_fail(UNC_COMM,
                         "rank %d, the rankRoot, was not waiting in commDomain \"%s\" on this host "
                         "at any time within HCCL_CONNECT_TIMEOUT",
                         root_rank, domain);
}
