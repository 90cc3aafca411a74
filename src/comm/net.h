/* Addresses, sockets, secrets, and the environment's say in them. */
#ifndef UNC_COMM_NET_H
#define UNC_COMM_NET_H

#include <netinet/in.h>

#include "comm/services.h"

union unc_address {
    struct sockaddr any; /* the family is AF_UNSPEC where there is no address */
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

/* The address that HCCL_IF_IP or HCCL_SOCKET_IFNAME chooses, if either does. */
unc_status unc_net_chosen(union unc_address *address);

struct unc_timeouts {
    int64_t connect, execute;
};

unc_status unc_net_timeouts(struct unc_timeouts *timeouts);

/* Without the port. */
struct unc_text unc_net_host(const union unc_address *address);

/* Listens on a free port, which it puts in the address. The socket does not block. */
unc_status unc_net_listen(int *listener, union unc_address *address);

/* Gives a socket that is ready for frames, or -1 with errno set. */
int unc_net_connect(const union unc_address *address, int64_t deadline);
int unc_net_accept(int listener);

/* Whether all of it was sent, within a short while. */
bool unc_net_send(int socket, const void *data, size_t bytes);

struct unc_secret {
    unsigned char bytes[16];
};

unc_status unc_net_random(void *data, size_t bytes);

/* Takes the same time wherever they differ. */
bool unc_same_secret(const struct unc_secret *a, const struct unc_secret *b);

#endif
