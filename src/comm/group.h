/* One rank's end of a communicator: the functions of struct unc_collectives. group.c connects it,
 * and transfer.c runs collectives on it. A failure that comes of the other ranks is UNC_COMM, in a
 * sentence that is as true on any of them, since it is passed on. */
#ifndef UNC_COMM_GROUP_H
#define UNC_COMM_GROUP_H

#include "comm/member.h"

struct unc_group {
    int rank, size;
    struct unc_timeouts timeouts;
    struct unc_root root;
    int domain_root; /* or -1, if the root info was given */
    char domain[UNC_DOMAIN_MAX + 1];
    union unc_address address; /* for this rank's ports, if the environment chose one */

    struct unc_member *member;
    struct unc_mesh *mesh;
    char *notices; /* transfer.c's: one from each rank */
};

unc_status unc_group_open(struct unc_group **group, const struct unc_joining *joining);
unc_status unc_group_connect(struct unc_group *group);
unc_status unc_group_run(struct unc_group *group, const struct unc_collective *collective);
void unc_group_close(struct unc_group *group);

/* Leaves with the pending sentence and closes the links, so that no rank waits for this one. */
unc_status unc_group_fail(struct unc_group *group, unc_status status);

#endif
