#include "comm/member.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A rank may end as soon as its own part of a collective is done, while the others finish theirs.
 * So its going stops only work that has stood still for a whole look. */
enum { LOOK_MS = 2000, NOBODY = -1 };
#define ANSWER_TIME (2 * UNC_SECOND)

struct peer {
    bool joined, has_card, present;
    int round; /* of its last vote */
    int gone;  /* its place among those that have, from 1 */
    struct unc_card card;
    char why_gone[UNC_FRAME_TEXT];
};

struct unc_member {
    int rank, size, socket;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the rest, and sending */
    pthread_cond_t changed;
    int hub_rank; /* whose process the hub is in, or NOBODY */
    bool hub_lost;
    int departures, round;
    char refusal[UNC_FRAME_TEXT];
    /* By the parity of the round, as a rank may be one round ahead. */
    char objection[2][UNC_FRAME_TEXT];
    struct unc_mesh *mesh;
    int partner;
    uint64_t progress; /* of the mesh, at the last look */
    struct peer peers[];
};

static void unlock(struct unc_member **member) {
    pthread_mutex_unlock(&(*member)->lock);
}

#define HOLD_LOCK(member)                                                                          \
    __attribute__((cleanup(unlock), unused)) struct unc_member *held = member;                     \
    pthread_mutex_lock(&held->lock)

/* Those down to the thread's are called with the lock held. */

static void say(struct unc_member *member, struct unc_frame frame) {
    frame.from = member->rank;
    if (!unc_net_send(member->socket, &frame, sizeof frame)) {
        shutdown(member->socket, SHUT_RDWR);
    }
}

static void note_gone(struct unc_member *member, int rank, const char *why) {
    struct peer *peer = &member->peers[rank];
    if (!peer->gone) {
        peer->gone = ++member->departures;
        snprintf(peer->why_gone, sizeof peer->why_gone, "%s", why);
    }
}

static bool is_partner(const struct unc_member *member, int rank) {
    return rank != member->rank && (member->partner == UNC_EVERYONE || member->partner == rank);
}

/* Why the first partner to go went, or null. */
static const char *departure(const struct unc_member *member) {
    const struct peer *first = NULL;
    for (int rank = 0; rank < member->size; rank++) {
        const struct peer *peer = &member->peers[rank];
        if (peer->gone && is_partner(member, rank) && (!first || peer->gone < first->gone)) {
            first = peer;
        }
    }
    return first ? first->why_gone : NULL;
}

static void take(struct unc_member *member, struct unc_frame *frame) {
    frame->sentence[UNC_FRAME_TEXT - 1] = '\0';
    if (frame->kind == UNC_FRAME_REFUSAL) {
        memcpy(member->refusal, frame->sentence, UNC_FRAME_TEXT);
    }
    if (frame->from < 0 || frame->from >= member->size) {
        return;
    }
    struct peer *peer = &member->peers[frame->from];
    switch (frame->kind) {
    case UNC_FRAME_JOIN:
        peer->joined = true;
        member->hub_rank = frame->join.has_hub ? frame->from : member->hub_rank;
        break;
    case UNC_FRAME_GONE:
        note_gone(member, frame->from, frame->sentence);
        break;
    case UNC_FRAME_CARD:
        peer->card = frame->card;
        peer->has_card = true;
        break;
    case UNC_FRAME_VOTE:
        peer->round = frame->round;
        if (!*member->objection[frame->round & 1]) {
            memcpy(member->objection[frame->round & 1], frame->sentence, UNC_FRAME_TEXT);
        }
        break;
    case UNC_FRAME_ROLL_CALL:
        say(member, (struct unc_frame){.kind = UNC_FRAME_PRESENT, .to = frame->from});
        break;
    case UNC_FRAME_PRESENT:
        peer->present = true;
        break;
    default:
        break;
    }
}

static void lose_hub(struct unc_member *member) {
    member->hub_lost = true;
    if (member->hub_rank != NOBODY && member->hub_rank != member->rank) {
        char why[UNC_FRAME_TEXT];
        snprintf(why, sizeof why,
                 "rank %d is gone: its process, which made the root info, has ended or is cut off",
                 member->hub_rank);
        note_gone(member, member->hub_rank, why);
    }
}

/* Gives false once the deadline has passed. */
static bool await_change(struct unc_member *member, int64_t deadline) {
    const struct timespec until = {deadline / UNC_SECOND, deadline % UNC_SECOND};
    return pthread_cond_timedwait(&member->changed, &member->lock, &until) == 0;
}

static void look_at_work(struct unc_member *member) {
    HOLD_LOCK(member);
    if (member->mesh && departure(member)) {
        uint64_t progress = unc_mesh_progress(member->mesh);
        if (progress == member->progress) {
            unc_mesh_interrupt(member->mesh);
        }
        member->progress = progress;
    }
}

/* The thread. It ends when this rank has gone and the connection has too. */
static void *listen_to_hub(void *argument) {
    struct unc_member *member = argument;
    for (bool troubled = false, lost = false;;) {
        struct pollfd ready = {member->socket, POLLIN, 0};
        if (!lost && poll(&ready, 1, troubled ? LOOK_MS : -1) <= 0) {
            look_at_work(member);
            continue;
        }
        struct unc_frame frame;
        bool heard = !lost && recv(ready.fd, &frame, sizeof frame, MSG_WAITALL) == sizeof frame;
        {
            HOLD_LOCK(member);
            if (heard) {
                take(member, &frame);
            } else {
                lose_hub(member);
            }
            pthread_cond_broadcast(&member->changed);
            troubled = member->departures > 0;
            lost = member->hub_lost;
            int64_t next_look = unc_library->now() + LOOK_MS * UNC_MILLISECOND;
            const struct peer *self = &member->peers[member->rank];
            while (lost && !self->gone && await_change(member, next_look)) {
            }
            if (lost && self->gone) {
                return NULL;
            }
        }
        if (lost) {
            look_at_work(member);
        }
    }
}

typedef bool peer_test(const struct unc_member *member, int rank);

static bool has_joined(const struct unc_member *member, int rank) {
    return member->peers[rank].joined;
}

static bool has_sent_card(const struct unc_member *member, int rank) {
    return rank == member->rank || member->peers[rank].has_card;
}

static bool has_voted(const struct unc_member *member, int rank) {
    return member->peers[rank].round >= member->round;
}

static bool has_answered(const struct unc_member *member, int rank) {
    return member->peers[rank].present || !is_partner(member, rank);
}

/* "rank 1" or "ranks 1, 3": those that fail the test. Empty if none does. */
static struct unc_text those_failing(const struct unc_member *member, peer_test *test) {
    enum { NAMED = 16 };
    char list[NAMED * 8] = "";
    int count = 0;
    for (int rank = 0; rank < member->size; rank++) {
        if (!test(member, rank) && ++count <= NAMED) {
            size_t used = strlen(list);
            snprintf(list + used, sizeof list - used, "%s%d", used ? ", " : "", rank);
        }
    }
    struct unc_text text = {""};
    if (count > 0) {
        snprintf(text.text, sizeof text.text, "rank%s %s%s", count > 1 ? "s" : "", list,
                 count > NAMED ? " and more" : "");
    }
    return text;
}

/* Waits until every rank passes the test. One that has passed it may go without harm. */
static unc_status await_all(struct unc_member *member, peer_test *test, const char *deed,
                            int64_t deadline) {
    for (bool in_time = true;; in_time = await_change(member, deadline)) {
        struct unc_text missing = those_failing(member, test);
        if (!*missing.text) {
            return UNC_OK;
        }
        const char *cause = *member->refusal ? member->refusal : NULL;
        for (int rank = 0; rank < member->size && !cause; rank++) {
            if (member->peers[rank].gone && (test != has_voted || !test(member, rank))) {
                cause = departure(member);
            }
        }
        if (cause) {
            return unc_comm_fail(UNC_COMM, "%s", cause);
        }
        if (member->hub_lost) {
            return unc_comm_fail(UNC_COMM, "the rendezvous closed the connection: the process that "
                                           "made the root info has ended, or the token is wrong");
        }
        if (!in_time) {
            return unc_comm_fail(UNC_COMM, "%s did not %s within HCCL_CONNECT_TIMEOUT",
                                 missing.text, deed);
        }
    }
}

static unc_status start(struct unc_member **made, int socket, int rank, int size) {
    struct unc_member *member = calloc(1, sizeof *member + size * sizeof *member->peers);
    if (!member) {
        return unc_comm_no_memory();
    }
    *member = (struct unc_member){.rank = rank,
                                  .size = size,
                                  .socket = socket,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .hub_rank = NOBODY,
                                  .partner = UNC_EVERYONE};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&member->changed, &monotonic);
    unc_status status = unc_library->spawn(&member->thread, listen_to_hub, member);
    if (status != UNC_OK) {
        free(member);
        return status;
    }
    *made = member;
    return UNC_OK;
}

unc_status unc_member_join(struct unc_member **made, const struct unc_root *root, int rank,
                           int size, int64_t deadline, union unc_address *own) {
    int socket = unc_net_connect(&root->address, deadline);
    if (socket < 0) {
        return unc_comm_fail(UNC_COMM,
                             "rank %d cannot reach the rendezvous at %s, port %d: %m; the process "
                             "that made the root info must be running, root info serves once, and "
                             "between hosts that process needs HCCL_IF_IP or HCCL_SOCKET_IFNAME",
                             rank, unc_net_host(&root->address).text,
                             ntohs(root->address.four.sin_port));
    }
    getsockname(socket, &own->any, &(socklen_t){sizeof *own});
    unc_status status = start(made, socket, rank, size);
    if (status != UNC_OK) {
        close(socket);
        return status;
    }
    HOLD_LOCK(*made);
    struct unc_frame join = {.kind = UNC_FRAME_JOIN};
    join.join.token = root->token;
    join.join.size = size;
    join.join.has_hub = unc_hub_is_here(root);
    say(*made, join);
    return await_all(*made, has_joined, "join", deadline);
}

unc_status unc_member_swap_cards(struct unc_member *member, struct unc_card *cards,
                                 int64_t deadline) {
    HOLD_LOCK(member);
    for (int rank = 0; rank < member->size; rank++) {
        if (rank != member->rank) {
            struct unc_frame frame = {.kind = UNC_FRAME_CARD, .to = rank};
            frame.card = cards[rank];
            say(member, frame);
        }
    }
    UNC_TRY(await_all(member, has_sent_card, "open its ports", deadline));
    for (int rank = 0; rank < member->size; rank++) {
        cards[rank] = member->peers[rank].card;
        member->peers[rank].has_card = false;
    }
    return UNC_OK;
}

unc_status unc_member_vote(struct unc_member *member, unc_status own, unc_status *outcome,
                           int64_t deadline) {
    HOLD_LOCK(member);
    struct unc_frame vote = {.kind = UNC_FRAME_VOTE, .to = UNC_EVERYONE, .round = ++member->round};
    snprintf(vote.sentence, sizeof vote.sentence, "%s",
             own == UNC_OK ? "" : unc_library->pending());
    say(member, vote);
    UNC_TRY(await_all(member, has_voted, "finish connecting", deadline));
    char *objection = member->objection[member->round & 1];
    *outcome = *objection ? unc_comm_fail(UNC_COMM, "%s", objection) : UNC_OK;
    *objection = '\0';
    return UNC_OK;
}

void unc_member_watch(struct unc_member *member, struct unc_mesh *mesh, int peer) {
    HOLD_LOCK(member);
    member->mesh = mesh;
    member->partner = peer;
    member->progress = UINT64_MAX;
}

/* A broken link is often the first sign of a failure elsewhere, whose news is still on its way. */
void unc_member_find_fault(struct unc_member *member) {
    HOLD_LOCK(member);
    say(member, (struct unc_frame){.kind = UNC_FRAME_ROLL_CALL, .to = UNC_EVERYONE});
    int64_t deadline = unc_library->now() + ANSWER_TIME;
    while (!departure(member) && !member->hub_lost && await_change(member, deadline)) {
    }
    struct unc_text silent = those_failing(member, has_answered);
    if (departure(member)) {
        unc_library->explain("%s", departure(member));
    } else if (member->peers[member->rank].present && *silent.text) {
        unc_library->explain("%s stopped answering, suspended or cut off (%s)", silent.text,
                             unc_library->pending());
    } else if (!member->peers[member->rank].present && !member->hub_lost &&
               member->hub_rank != NOBODY && member->hub_rank != member->rank) {
        unc_library->explain("rank %d stopped answering, suspended or cut off (%s)",
                             member->hub_rank, unc_library->pending());
    }
}

void unc_member_leave(struct unc_member *member, const char *sentence) {
    {
        HOLD_LOCK(member);
        struct unc_frame gone = {.kind = UNC_FRAME_GONE, .to = UNC_EVERYONE};
        snprintf(gone.sentence, sizeof gone.sentence, "%s", sentence);
        member->mesh = NULL;
        say(member, gone);
        /* The echo shows that the hub has passed it on, which matters if this process is to end. */
        int64_t deadline = unc_library->now() + ANSWER_TIME / 2;
        while (!member->peers[member->rank].gone && !member->hub_lost &&
               await_change(member, deadline)) {
        }
        note_gone(member, member->rank, sentence);
        pthread_cond_broadcast(&member->changed);
    }
    shutdown(member->socket, SHUT_RDWR);
    pthread_join(member->thread, NULL);
    close(member->socket);
    pthread_cond_destroy(&member->changed);
    free(member);
}
