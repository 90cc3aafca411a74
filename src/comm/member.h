/* A rank's connection to the hub. A thread of its own keeps up with who has joined and gone, and
 * answers roll calls, so a rank that is merely busy is never taken for dead. */
#ifndef UNC_COMM_MEMBER_H
#define UNC_COMM_MEMBER_H

#include "comm/hub.h"
#include "comm/mesh.h"

struct unc_member;

/* Waits until all ranks have joined. `own` becomes the address by which the hub was reached. The
 * member is made even on most failures, and must then leave. */
unc_status unc_member_join(struct unc_member **member, const struct unc_root *root, int rank,
                           int size, int64_t deadline, union unc_address *own);

/* Gives each other rank its card, and puts that rank's in its place. */
unc_status unc_member_swap_cards(struct unc_member *member, struct unc_card *cards,
                                 int64_t deadline);

/* Every rank says whether its step went well. `outcome` is the same on all: the pending sentence is
 * that of a rank whose step did not. The status is that of the voting itself. */
unc_status unc_member_vote(struct unc_member *member, unc_status own, unc_status *outcome,
                           int64_t deadline);

/* From now on, work on this mesh with `peer`, or with UNC_EVERYONE, is interrupted if such a rank
 * has gone and the work stands still. A null mesh ends that. */
void unc_member_watch(struct unc_member *member, struct unc_mesh *mesh, int peer);

/* After a failure of the watched work, looks for the rank at fault. If one is found, it replaces
 * the pending sentence. */
void unc_member_find_fault(struct unc_member *member);

/* Tells the other ranks why this one takes no more part, and frees the member. */
void unc_member_leave(struct unc_member *member, const char *sentence);

#endif
