/* A collective starts with a notice between every two ranks that take part, saying what each has
 * called. Nothing is written, and no algorithm of Gloo's is started, until those agree. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm/combine.h"
#include "comm/group.h"

/* A small all-reduce rides on the notices, and each rank combines the parts itself. That is one
 * exchange, where a ring would add two for each other rank. This is the most that a rank sends so.
 */
enum { RIDING_BYTES = 128 * 1024 };

struct notice {
    struct unc_signature is;
    char rider[];
};

static size_t room_to_ride(const struct unc_group *group) {
    return RIDING_BYTES / (group->size - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

static struct notice *notice_of(const struct unc_group *group, int rank) {
    return (struct notice *)(group->notices + rank * (sizeof(struct notice) + room_to_ride(group)));
}

static size_t bytes_of(const struct unc_signature *is) {
    return is->count * unc_wire_size(is->type);
}

static bool rides(const struct unc_group *group, const struct unc_signature *is) {
    return is->kind == UNC_ALL_REDUCE && bytes_of(is) <= room_to_ride(group);
}

static int partner_in(const struct unc_signature *is) {
    return is->kind >= UNC_SEND ? (int)is->other : UNC_EVERYONE;
}

static struct unc_text text_of(const struct unc_signature *is) {
    static const char *const kinds[] = {"AllReduce", "Reduce", "ReduceScatter", "AllGather",
                                        "Broadcast", "Send",   "Recv"};
    static const char *const types[] = {"INT8",  "INT16",  "INT32", "FP16",   "FP32",
                                        "INT64", "UINT64", "UINT8", "UINT16", "UINT32",
                                        "FP64",  "BFP16",  "INT128"};
    static const char *const combinings[] = {", SUM", ", PROD", ", MAX", ", MIN"};
    struct unc_text text = {"something unknown"};
    if (is->kind > UNC_RECEIVE || is->type >= UNC_WIRE_TYPES || is->combining > UNC_COMBINE_MIN) {
        return text;
    }
    char other[32] = "";
    if (is->kind == UNC_REDUCE || is->kind >= UNC_BROADCAST) {
        snprintf(other, sizeof other, ", %s %" PRIu32, is->kind >= UNC_SEND ? "peer" : "root",
                 is->other);
    }
    snprintf(text.text, sizeof text.text, "%s(count %" PRIu64 ", %s%s%s)", kinds[is->kind],
             is->count, types[is->type],
             is->kind <= UNC_REDUCE_SCATTER ? combinings[is->combining] : "", other);
    return text;
}

/* Whether the notices of two ranks go together. */
static bool agree(const struct unc_group *group, int one, int other) {
    struct unc_signature wanted = notice_of(group, one)->is;
    if (wanted.kind >= UNC_SEND) {
        wanted.kind = wanted.kind == UNC_SEND ? UNC_RECEIVE : UNC_SEND;
        wanted.other = one;
    }
    return memcmp(&wanted, &notice_of(group, other)->is, sizeof wanted) == 0;
}

static unc_status disagreement(const struct unc_group *group, int odd, int usual) {
    return unc_comm_fail(UNC_COMM, "rank %d called %s, but rank %d called %s", odd,
                         text_of(&notice_of(group, odd)->is).text, usual,
                         text_of(&notice_of(group, usual)->is).text);
}

/* A rank of those whose notice is the commonest, by Boyer and Moore's vote. */
static int usual_rank(const struct unc_group *group) {
    int usual = 0;
    for (int rank = 1, lead = 1; rank < group->size; rank++) {
        usual = lead == 0 ? rank : usual;
        lead += usual == rank || agree(group, usual, rank) ? 1 : -1;
    }
    return usual;
}

static unc_status compare_notices(const struct unc_group *group, int partner) {
    if (partner != UNC_EVERYONE) {
        return agree(group, group->rank, partner) ? UNC_OK
                                                  : disagreement(group, partner, group->rank);
    }
    int usual = usual_rank(group);
    usual = notice_of(group, usual)->is.kind >= UNC_SEND ? group->rank : usual;
    for (int rank = 0; rank < group->size; rank++) {
        UNC_TRY(agree(group, usual, rank) ? UNC_OK : disagreement(group, rank, usual));
    }
    return UNC_OK;
}

static unc_status swap_notices(struct unc_group *group, const struct unc_collective *work) {
    struct notice *own = notice_of(group, group->rank);
    size_t riding = rides(group, &work->is) ? bytes_of(&work->is) : 0;
    own->is = work->is;
    if (riding > 0) {
        memcpy(own->rider, work->send, riding);
    }
    struct unc_parcel parcels[2 * UNC_MAX_RANKS];
    int count = 0;
    int partner = partner_in(&work->is);
    for (int peer = 0; peer < group->size; peer++) {
        if (peer != group->rank && (partner == UNC_EVERYONE || partner == peer)) {
            parcels[count++] = (struct unc_parcel){peer, false, notice_of(group, peer),
                                                   sizeof *own + room_to_ride(group)};
            parcels[count++] = (struct unc_parcel){peer, true, own, sizeof *own + riding};
        }
    }
    return unc_mesh_deliver(group->mesh, parcels, count);
}

static void combine_riders(const struct unc_group *group, const struct unc_collective *work) {
    const void *parts[UNC_MAX_RANKS];
    for (int rank = 0; rank < group->size; rank++) {
        parts[rank] = notice_of(group, rank)->rider;
    }
    unc_combine(&work->is, work->receive, parts, group->size, work->is.count);
}

/* Gloo's reduce works in every rank's output, so all but the root give it scratch memory. */
static unc_status reduce(const struct unc_group *group, const struct unc_collective *work,
                         const char *part, int root, char *scratch) {
    char *place = root == group->rank ? work->receive : scratch;
    struct unc_collective in_place = {work->is, place, place};
    in_place.is.kind = UNC_REDUCE;
    in_place.is.other = root;
    memmove(place, part, bytes_of(&work->is));
    return unc_mesh_run(group->mesh, &in_place);
}

static unc_status transfer(const struct unc_group *group, const struct unc_collective *work,
                           char *scratch) {
    size_t bytes = bytes_of(&work->is);
    struct unc_collective whole = *work;
    switch (work->is.kind) {
    case UNC_REDUCE:
        return reduce(group, work, work->send, (int)work->is.other, scratch);
    case UNC_REDUCE_SCATTER:
        for (int root = 0; root < group->size; root++) {
            UNC_TRY(reduce(group, work, work->send + root * bytes, root, scratch));
        }
        return UNC_OK;
    case UNC_ALL_GATHER:
        memmove(work->receive + group->rank * bytes, work->send, bytes);
        break;
    case UNC_BROADCAST:
        whole.receive = work->send ? work->send : work->receive;
        break;
    case UNC_SEND:
    case UNC_RECEIVE: {
        bool sends = work->is.kind == UNC_SEND;
        const struct unc_parcel parcel = {(int)work->is.other, sends,
                                          sends ? work->send : work->receive, bytes};
        return unc_mesh_deliver(group->mesh, &parcel, 1);
    }
    default:
        if (rides(group, &work->is)) {
            combine_riders(group, work);
            return UNC_OK;
        }
    }
    return unc_mesh_run(group->mesh, &whole);
}

static unc_status run(struct unc_group *group, const struct unc_collective *work, char *scratch) {
    unc_status status = swap_notices(group, work);
    if (status == UNC_TIMEOUT) {
        return unc_comm_fail(UNC_COMM,
                             "rank %d did not come to %s within HCCL_EXEC_TIMEOUT, %" PRId64 " s",
                             unc_mesh_suspect(group->mesh), text_of(&work->is).text,
                             group->timeouts.execute / UNC_SECOND);
    }
    if (status == UNC_OK) {
        UNC_TRY(compare_notices(group, partner_in(&work->is)));
        status = work->is.count > 0 ? transfer(group, work, scratch) : UNC_OK;
    }
    if (status != UNC_OK) {
        unc_member_find_fault(group->member);
    }
    return status;
}

unc_status unc_group_run(struct unc_group *group, const struct unc_collective *work) {
    const struct unc_signature *is = &work->is;
    if (group->size == 1) {
        if (work->send && work->receive) {
            memmove(work->receive, work->send, bytes_of(is));
        }
        return UNC_OK;
    }
    if (!group->notices) {
        group->notices = calloc(group->size, sizeof(struct notice) + room_to_ride(group));
    }
    bool needs_scratch =
        is->kind == UNC_REDUCE_SCATTER || (is->kind == UNC_REDUCE && (int)is->other != group->rank);
    char *scratch = malloc(needs_scratch ? bytes_of(is) + 1 : 1);
    unc_member_watch(group->member, group->mesh, partner_in(is));
    unc_status status = group->notices && scratch
                            ? run(group, work, scratch)
                            : unc_comm_fail(UNC_NO_MEMORY, "rank %d has no host memory for %s",
                                            group->rank, text_of(is).text);
    unc_member_watch(group->member, NULL, UNC_EVERYONE);
    free(scratch);
    return status == UNC_OK ? UNC_OK : unc_group_fail(group, status);
}
