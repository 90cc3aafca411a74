#include "comm/net.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* The defaults are the vendor's. The longest, some years, stands for no limit. */
enum { CONNECT_SECONDS = 120, EXECUTE_SECONDS = 1836, MOST_SECONDS = 100000000 };

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static unc_status read_address(union unc_address *address, const char *text) {
    if (inet_pton(AF_INET, text, &address->four.sin_addr) == 1 && address->four.sin_addr.s_addr) {
        address->any.sa_family = AF_INET;
    } else if (inet_pton(AF_INET6, text, &address->six.sin6_addr) == 1 &&
               !IN6_IS_ADDR_UNSPECIFIED(&address->six.sin6_addr)) {
        address->any.sa_family = AF_INET6;
    } else {
        return unc_comm_fail(UNC_SETTING,
                             "HCCL_IF_IP is \"%.100s\"; one IPv4 or IPv6 address of this host is "
                             "required, in numbers",
                             text);
    }
    return UNC_OK;
}

/* A list of prefixes, or after "=" of whole names. A leading "^" chooses all the others. */
static bool is_named(const char *name, const char *list) {
    bool others = *list == '^';
    list += others;
    bool whole = *list == '=';
    for (list += whole; *list; list += strspn(list, ",")) {
        size_t length = strcspn(list, ",");
        if (length > 0 && strncmp(name, list, length) == 0 && (!whole || !name[length])) {
            return !others;
        }
        list += length;
    }
    return others;
}

/* 0 for an address that cannot serve. Loopback is the last resort, and IPv4 comes before IPv6. */
static int merit(const struct ifaddrs *each) {
    const union unc_address *address = (const union unc_address *)each->ifa_addr;
    if (!address || !(each->ifa_flags & IFF_UP)) {
        return 0;
    }
    int outward = each->ifa_flags & IFF_LOOPBACK ? 0 : 2;
    if (each->ifa_addr->sa_family == AF_INET6) {
        return IN6_IS_ADDR_LINKLOCAL(&address->six.sin6_addr) ? 0 : outward + 1;
    }
    return each->ifa_addr->sa_family == AF_INET ? outward + 2 : 0;
}

static socklen_t length_of(const struct sockaddr *address) {
    return address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

static unc_status find_interface(union unc_address *address, const char *list) {
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0) {
        return unc_comm_fail(UNC_COMM, "the network interfaces cannot be listed: %m");
    }
    int best = 0;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        if (merit(each) > best && is_named(each->ifa_name, list)) {
            best = merit(each);
            memcpy(address, each->ifa_addr, length_of(each->ifa_addr));
        }
    }
    freeifaddrs(all);
    return best ? UNC_OK
                : unc_comm_fail(UNC_SETTING,
                                "HCCL_SOCKET_IFNAME is \"%.100s\", which names no interface that "
                                "is up and has an address",
                                list);
}

unc_status unc_net_chosen(union unc_address *address) {
    memset(address, 0, sizeof *address);
    const char *text = setting("HCCL_IF_IP");
    const char *list = setting("HCCL_SOCKET_IFNAME");
    return text ? read_address(address, text) : list ? find_interface(address, list) : UNC_OK;
}

static unc_status read_seconds(int64_t *time, const char *name, long long usual, int least) {
    const char *text = setting(name);
    char *end = NULL;
    long long seconds = text ? strtoll(text, &end, 10) : usual;
    if (text && (*end || seconds < least)) {
        return unc_comm_fail(UNC_SETTING,
                             "%s is \"%.100s\"; a whole number of seconds, %d or more, is required",
                             name, text, least);
    }
    *time = (seconds == 0 || seconds > MOST_SECONDS ? MOST_SECONDS : seconds) * UNC_SECOND;
    return UNC_OK;
}

unc_status unc_net_timeouts(struct unc_timeouts *timeouts) {
    UNC_TRY(read_seconds(&timeouts->connect, "HCCL_CONNECT_TIMEOUT", CONNECT_SECONDS, 1));
    return read_seconds(&timeouts->execute, "HCCL_EXEC_TIMEOUT", EXECUTE_SECONDS, 0);
}

struct unc_text unc_net_host(const union unc_address *address) {
    struct unc_text host = {"no address"};
    int family = address->any.sa_family;
    inet_ntop(family,
              family == AF_INET ? (const void *)&address->four.sin_addr : &address->six.sin6_addr,
              host.text, sizeof host.text);
    return host;
}

static int give_up(int socket) {
    int cause = errno;
    if (socket >= 0) {
        close(socket);
    }
    errno = cause;
    return -1;
}

unc_status unc_net_listen(int *listener, union unc_address *address) {
    socklen_t length = length_of(&address->any);
    *listener = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*listener >= 0 && bind(*listener, &address->any, length) == 0 &&
        listen(*listener, SOMAXCONN) == 0 && getsockname(*listener, &address->any, &length) == 0) {
        return UNC_OK;
    }
    *listener = give_up(*listener);
    return unc_comm_fail(UNC_COMM,
                         "cannot listen on %s: %m; HCCL_IF_IP or HCCL_SOCKET_IFNAME chooses the "
                         "address, which must be this host's",
                         unc_net_host(address).text);
}

/* This limits `connect` too. A time of zero would be no limit. */
static void limit_sending(int socket, int64_t time) {
    int64_t microseconds = time > UNC_MILLISECOND ? time / 1000 : 1000;
    const struct timeval limit = {microseconds / 1000000, microseconds % 1000000};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

static int made_ready(int socket) {
    const int on = 1;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    limit_sending(socket, UNC_SECOND);
    return socket;
}

int unc_net_connect(const union unc_address *address, int64_t deadline) {
    int made = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (made < 0) {
        return -1;
    }
    limit_sending(made, deadline - unc_library->now());
    if (connect(made, &address->any, length_of(&address->any)) == 0) {
        return made_ready(made);
    }
    errno = errno == EINPROGRESS ? ETIMEDOUT : errno;
    return give_up(made);
}

int unc_net_accept(int listener) {
    int taken = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    return taken < 0 ? -1 : made_ready(taken);
}

bool unc_net_send(int socket, const void *data, size_t bytes) {
    return send(socket, data, bytes, MSG_NOSIGNAL) == (ssize_t)bytes;
}

unc_status unc_net_random(void *data, size_t bytes) {
    return getentropy(data, bytes) == 0
               ? UNC_OK
               : unc_comm_fail(UNC_COMM, "the system gives no random bytes for a token: %m");
}

bool unc_same_secret(const struct unc_secret *a, const struct unc_secret *b) {
    unsigned difference = 0;
    for (size_t i = 0; i < sizeof a->bytes; i++) {
        difference |= a->bytes[i] ^ b->bytes[i];
    }
    return difference == 0;
}
