/* Gloo as C: a link from this rank to every other, and the algorithms over them. Gloo ends the
 * process if the two ends of a transfer disagree on its size, so callers see to it that they agree.
 * After a failure a mesh can only be closed. One thread uses it, but for the last two functions. */
#ifndef UNC_COMM_MESH_H
#define UNC_COMM_MESH_H

#include "comm/services.h"

struct unc_mesh;

/* Opens a port on `host` for each other rank. `patience` limits the wait for each link. */
unc_status unc_mesh_open(struct unc_mesh **mesh, int rank, int size, const char *host,
                         int64_t patience);
void unc_mesh_close(struct unc_mesh *mesh); /* null is allowed */

/* Where `peer` is to connect. Gives the address's length, which is at most 192. */
size_t unc_mesh_address(struct unc_mesh *mesh, int peer, char *address);
unc_status unc_mesh_connect(struct unc_mesh *mesh, int peer, const char *address, size_t bytes);

/* Limits each later wait. One that is passed gives UNC_TIMEOUT. */
void unc_mesh_set_timeout(struct unc_mesh *mesh, int64_t timeout);

/* Parcels between two ranks arrive in order. One that is received may be shorter than its room. */
struct unc_parcel {
    int peer;
    bool sends;
    void *data;
    size_t bytes;
};

/* Starts them all, then waits for each. */
unc_status unc_mesh_deliver(struct unc_mesh *mesh, const struct unc_parcel *parcels, int count);

/* Runs an all-reduce, or in place in `receive` a reduce, an all-gather or a broadcast. */
unc_status unc_mesh_run(struct unc_mesh *mesh, const struct unc_collective *collective);

/* The rank that was waited for at the failure. */
int unc_mesh_suspect(const struct unc_mesh *mesh);

/* A count of finished transfers. */
uint64_t unc_mesh_progress(const struct unc_mesh *mesh);

/* Fails the present wait, and all later ones. */
void unc_mesh_interrupt(struct unc_mesh *mesh);

#endif
