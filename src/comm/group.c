#include "comm/group.h"

#include <fenv.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm/domain.h"

/* Gloo takes the first connection to each of its ports, whoever makes it. The ports are opened only
 * when all ranks are there, so a link that is not up within moments was taken by a stranger. Each
 * attempt waits twice as long as the last, in case the host is only slow. */
enum { ATTEMPTS = 3 };
#define FIRST_PATIENCE (2 * UNC_SECOND)

static unc_status read_root(struct unc_root *root, const void *info) {
    memmove(root, info, sizeof *root);
    return strncmp(root->magic, UNC_ROOT_MAGIC, sizeof root->magic) == 0
               ? UNC_OK
               : unc_comm_fail(UNC_INVALID,
                               "rootInfo was not made by HcclGetRootInfo of " UNC_ROOT_MAGIC
                               "; pass on all of its bytes, which are not text");
}

unc_status unc_group_open(struct unc_group **made, const struct unc_joining *joining) {
    struct unc_group group = {.rank = joining->rank, .size = joining->size, .domain_root = -1};
    UNC_TRY(unc_net_timeouts(&group.timeouts));
    UNC_TRY(joining->loopback ? UNC_OK : unc_net_chosen(&group.address));
    if (joining->root) {
        UNC_TRY(read_root(&group.root, joining->root));
    } else {
        group.domain_root = joining->domain_root;
        snprintf(group.domain, sizeof group.domain, "%s", joining->domain);
    }
    if (!(*made = malloc(sizeof group))) {
        return unc_comm_no_memory();
    }
    **made = group;
    return UNC_OK;
}

/* What this rank gave each other one, and was given by it. */
struct cards {
    struct unc_card given[UNC_MAX_RANKS], taken[UNC_MAX_RANKS];
    struct unc_secret shown[UNC_MAX_RANKS];
};

/* Goes on after a failure, since the other links' ranks are waiting. */
static unc_status connect_links(const struct unc_group *group, const struct cards *cards) {
    unc_status status = UNC_OK;
    for (int peer = 0; peer < group->size; peer++) {
        const struct unc_card *card = &cards->taken[peer];
        size_t bytes = card->address_bytes <= sizeof card->address ? card->address_bytes : 0;
        if (peer != group->rank &&
            unc_mesh_connect(group->mesh, peer, card->address, bytes) != UNC_OK) {
            status = UNC_COMM;
        }
    }
    return status;
}

static unc_status prove_links(const struct unc_group *group, struct cards *cards) {
    struct unc_parcel parcels[2 * UNC_MAX_RANKS];
    int count = 0;
    for (int peer = 0; peer < group->size; peer++) {
        if (peer != group->rank) {
            size_t bytes = sizeof(struct unc_secret);
            parcels[count++] = (struct unc_parcel){peer, false, &cards->shown[peer], bytes};
            parcels[count++] = (struct unc_parcel){peer, true, &cards->taken[peer].secret, bytes};
        }
    }
    UNC_TRY(unc_mesh_deliver(group->mesh, parcels, count));
    for (int peer = 0; peer < group->size; peer++) {
        if (peer != group->rank &&
            !unc_same_secret(&cards->shown[peer], &cards->given[peer].secret)) {
            return unc_comm_fail(UNC_COMM,
                                 "the link from rank %d to rank %d did not prove the token",
                                 group->rank, peer);
        }
    }
    return UNC_OK;
}

/* A failure is final. `outcome`, the same on all ranks, says whether the links are up. */
static unc_status attempt(struct unc_group *group, struct cards *cards, int64_t patience,
                          unc_status *outcome) {
    UNC_TRY(unc_mesh_open(&group->mesh, group->rank, group->size,
                          unc_net_host(&group->address).text, patience));
    for (int peer = 0; peer < group->size; peer++) {
        struct unc_card *card = &cards->given[peer];
        if (peer != group->rank) {
            card->address_bytes = unc_mesh_address(group->mesh, peer, card->address);
            UNC_TRY(unc_net_random(&card->secret, sizeof card->secret));
            cards->taken[peer] = *card;
        }
    }
    /* The slowest rank may spend its patience on a link before it has anything to say. */
    int64_t wait = group->timeouts.connect + patience;
    UNC_TRY(unc_member_swap_cards(group->member, cards->taken, unc_library->now() + wait));
    unc_status own = connect_links(group, cards);
    UNC_TRY(unc_member_vote(group->member, own, outcome, unc_library->now() + wait));
    if (*outcome != UNC_OK) {
        return UNC_OK;
    }
    unc_mesh_set_timeout(group->mesh, patience);
    own = prove_links(group, cards);
    return unc_member_vote(group->member, own, outcome, unc_library->now() + wait);
}

static unc_status make_mesh(struct unc_group *group, struct cards *cards) {
    for (int i = 0; i < ATTEMPTS; i++) {
        int64_t patience = FIRST_PATIENCE << i;
        patience = patience < group->timeouts.connect ? patience : group->timeouts.connect;
        unc_status outcome = UNC_COMM;
        UNC_TRY(attempt(group, cards, patience, &outcome));
        if (outcome == UNC_OK) {
            unc_mesh_set_timeout(group->mesh, group->timeouts.execute);
            return UNC_OK;
        }
        unc_mesh_close(group->mesh);
        group->mesh = NULL;
    }
    return unc_comm_fail(UNC_COMM,
                         "the ranks could not be linked in %d attempts; another program connects "
                         "to their ports, or a firewall closes them (%s)",
                         ATTEMPTS, unc_library->pending());
}

static unc_status join(struct unc_group *group) {
    int64_t deadline = unc_library->now() + group->timeouts.connect;
    if (group->domain_root == group->rank) {
        UNC_TRY(unc_domain_open(&group->root, group->domain));
    } else if (group->domain_root >= 0) {
        UNC_TRY(unc_domain_ask(&group->root, group->domain, group->domain_root, deadline));
        UNC_TRY(read_root(&group->root, &group->root));
    }
    union unc_address own = {0};
    UNC_TRY(
        unc_member_join(&group->member, &group->root, group->rank, group->size, deadline, &own));
    if (group->address.any.sa_family == AF_UNSPEC) {
        group->address = own;
    }
    struct cards *cards = calloc(1, sizeof *cards);
    unc_status status = cards ? make_mesh(group, cards) : unc_comm_no_memory();
    free(cards);
    return status;
}

/* The thread has its maker's settings, and Gloo's will have these. A batch thread that wakes pushes
 * no other off its core, which matters since Gloo's thread spins while a link's lock is held. On
 * two cores a small all-reduce takes about half the time. */
static void settle_thread(void) {
    fesetenv(FE_DFL_ENV);
    if (sched_getscheduler(0) == SCHED_OTHER) {
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    }
}

unc_status unc_group_connect(struct unc_group *group) {
    settle_thread();
    unc_status status = group->size == 1 && !group->root.magic[0] ? UNC_OK : join(group);
    return status == UNC_OK ? UNC_OK : unc_group_fail(group, status);
}

static void leave(struct unc_group *group, const char *sentence) {
    if (group->member) {
        unc_member_leave(group->member, sentence);
    }
    unc_mesh_close(group->mesh);
    group->member = NULL;
    group->mesh = NULL;
}

unc_status unc_group_fail(struct unc_group *group, unc_status status) {
    leave(group, unc_library->pending());
    return status == UNC_TIMEOUT ? UNC_COMM : status;
}

void unc_group_close(struct unc_group *group) {
    struct unc_text why;
    snprintf(why.text, sizeof why.text, "rank %d is gone: it has closed its communicator",
             group->rank);
    leave(group, why.text);
    free(group->notices);
    free(group);
}
