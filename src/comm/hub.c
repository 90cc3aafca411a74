#include "comm/hub.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "comm/domain.h"

enum { GUESTS = UNC_MAX_RANKS + 64, STRANGER = -1 };

struct guest {
    int socket; /* or -1 */
    int rank;
    uint64_t arrival;
    size_t filled;
    struct unc_frame frame;
};

struct hub {
    struct unc_root root;
    int listener, door;
    struct unc_timeouts timeouts;
    int size, first; /* as the first rank to join gave it, and that rank */
    int joined, connected;
    uint64_t arrivals;
    struct unc_frame doom; /* why the ranks will never all be here, if it has a kind */
    struct unc_frame joins[UNC_MAX_RANKS];
    bool gone[UNC_MAX_RANKS];
    struct guest guests[GUESTS];
};

/* Random, since two hosts may have the same process number. Pairs with nothing. */
static _Atomic uint64_t process_mark;

static uint64_t this_process(void) {
    return process_mark + (uint64_t)getpid();
}

bool unc_hub_is_here(const struct unc_root *root) {
    return process_mark && root->process == this_process();
}

static void shut(int *socket) {
    if (*socket >= 0) {
        shutdown(*socket, SHUT_RDWR); /* a forked child may hold it too */
        close(*socket);
        *socket = -1;
    }
}

/* A guest that takes no frames is cut off, which the next poll sees as its going. */
static void tell(const struct guest *guest, const struct unc_frame *frame) {
    if (!unc_net_send(guest->socket, frame, sizeof *frame)) {
        shutdown(guest->socket, SHUT_RDWR);
    }
}

static void relay(struct hub *hub, const struct unc_frame *frame) {
    bool ends = frame->kind == UNC_FRAME_GONE || frame->kind == UNC_FRAME_REFUSAL;
    if (ends && hub->joined < hub->size && !hub->doom.kind) {
        hub->doom = *frame;
        hub->doom.kind = UNC_FRAME_REFUSAL;
        shut(&hub->door);
    }
    if (frame->kind == UNC_FRAME_GONE) {
        hub->gone[frame->from] = true;
    }
    for (const struct guest *guest = hub->guests; guest < hub->guests + GUESTS; guest++) {
        if (guest->socket >= 0 && guest->rank != STRANGER &&
            (frame->to == UNC_EVERYONE || frame->to == guest->rank)) {
            tell(guest, frame);
        }
    }
}

static void dismiss(struct hub *hub, struct guest *guest) {
    shut(&guest->socket);
    hub->connected -= guest->rank != STRANGER;
    if (guest->rank != STRANGER && !hub->gone[guest->rank]) {
        struct unc_frame gone = {.kind = UNC_FRAME_GONE, .from = guest->rank, .to = UNC_EVERYONE};
        snprintf(gone.sentence, sizeof gone.sentence,
                 "rank %d is gone: its process has ended, or its connection has broken",
                 guest->rank);
        relay(hub, &gone);
    }
}

/* Why a rank that holds the token may not join; it has no kind if the rank may. */
static struct unc_frame objection(const struct hub *hub, const struct unc_frame *join) {
    struct unc_frame no = {.kind = UNC_FRAME_REFUSAL, .to = UNC_EVERYONE};
    if (hub->doom.kind) {
        no = hub->doom;
    } else if (hub->joined == hub->size) {
        snprintf(no.sentence, sizeof no.sentence,
                 "all %d ranks have already joined with this root info; each communicator needs "
                 "its own, from HcclGetRootInfo",
                 hub->size);
    } else if (join->join.size != hub->size) {
        snprintf(no.sentence, sizeof no.sentence,
                 "rank %d joined as one of %d ranks, but rank %d as one of %d", join->from,
                 join->join.size, hub->first, hub->size);
    } else if (hub->joins[join->from].kind) {
        snprintf(no.sentence, sizeof no.sentence, "rank %d joined twice; each needs its own number",
                 join->from);
    } else {
        no.kind = 0;
    }
    return no;
}

static void admit(struct hub *hub, struct guest *guest) {
    struct unc_frame *join = &guest->frame;
    if (!unc_same_secret(&join->join.token, &hub->root.token) || join->kind != UNC_FRAME_JOIN ||
        join->from < 0 || join->from >= join->join.size || join->join.size > UNC_MAX_RANKS) {
        dismiss(hub, guest);
        return;
    }
    if (hub->size == 0) {
        hub->size = join->join.size;
        hub->first = join->from;
    }
    const struct unc_frame no = objection(hub, join);
    if (no.kind) {
        tell(guest, &no);
        dismiss(hub, guest);
        if (hub->joined < hub->size) {
            relay(hub, &no);
        }
        return;
    }
    for (int rank = 0; rank < hub->size; rank++) {
        if (hub->joins[rank].kind) {
            tell(guest, &hub->joins[rank]);
        }
    }
    guest->rank = join->from;
    hub->connected++;
    if (++hub->joined == hub->size) {
        shut(&hub->door);
    }
    join->join.token = (struct unc_secret){0};
    join->to = UNC_EVERYONE;
    hub->joins[guest->rank] = *join;
    relay(hub, join);
}

static void hear(struct hub *hub, struct guest *guest) {
    ssize_t got = recv(guest->socket, (char *)&guest->frame + guest->filled,
                       sizeof guest->frame - guest->filled, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
        dismiss(hub, guest);
    } else if (got > 0 && (guest->filled += got) == sizeof guest->frame) {
        guest->filled = 0;
        if (guest->rank == STRANGER) {
            admit(hub, guest);
        } else {
            guest->frame.from = guest->rank;
            relay(hub, &guest->frame);
        }
    }
}

/* With no room, the stranger that has stayed longest makes way. There are more places than ranks.
 */
static void take_guest(struct hub *hub) {
    int socket = unc_net_accept(hub->listener);
    if (socket < 0) {
        poll(NULL, 0, 10); /* with no file to be had, the listener stays ready */
        return;
    }
    struct guest *place = hub->guests;
    uint64_t oldest = UINT64_MAX;
    for (struct guest *guest = hub->guests; guest < hub->guests + GUESTS; guest++) {
        uint64_t age = guest->socket < 0         ? 0
                       : guest->rank == STRANGER ? guest->arrival
                                                 : UINT64_MAX;
        if (age < oldest) {
            oldest = age;
            place = guest;
        }
    }
    shut(&place->socket);
    *place = (struct guest){.socket = socket, .rank = STRANGER, .arrival = ++hub->arrivals};
}

/* Serves whoever is ready within a time; a negative one is no limit. */
static void serve_once(struct hub *hub, int milliseconds) {
    struct pollfd ready[GUESTS + 2] = {{hub->listener, POLLIN, 0}, {hub->door, POLLIN, 0}};
    struct guest *whose[GUESTS + 2];
    nfds_t count = 2;
    for (struct guest *guest = hub->guests; guest < hub->guests + GUESTS; guest++) {
        if (guest->socket >= 0) {
            whose[count] = guest;
            ready[count++] = (struct pollfd){guest->socket, POLLIN, 0};
        }
    }
    poll(ready, count, milliseconds);
    for (nfds_t i = 2; i < count; i++) {
        if (ready[i].revents) {
            hear(hub, whose[i]);
        }
    }
    if (ready[0].revents) {
        take_guest(hub);
    }
    if (ready[1].revents && hub->door >= 0) {
        unc_domain_answer(hub->door, &hub->root);
    }
}

static void release(struct hub *hub) {
    shut(&hub->listener);
    shut(&hub->door);
    for (int i = 0; i < GUESTS; i++) {
        shut(&hub->guests[i].socket);
    }
    free(hub);
}

static void *serve(void *argument) {
    struct hub *hub = argument;
    pthread_setname_np(pthread_self(), "uncanny-hub");
    while (hub->joined == 0 || hub->connected > 0) {
        serve_once(hub, -1);
    }
    /* Ranks that come late are still told why they came in vain. */
    int64_t end = unc_library->now() + hub->timeouts.connect;
    while (hub->doom.kind && unc_library->now() < end) {
        serve_once(hub, 1000);
    }
    release(hub);
    return NULL;
}

static unc_status prepare(struct hub *hub, bool loopback) {
    struct unc_root *root = &hub->root;
    UNC_TRY(unc_net_timeouts(&hub->timeouts));
    UNC_TRY(loopback ? UNC_OK : unc_net_chosen(&root->address));
    if (root->address.any.sa_family == AF_UNSPEC) {
        root->address.four.sin_family = AF_INET;
        root->address.four.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    }
    uint64_t random[2];
    UNC_TRY(unc_net_random(random, sizeof random));
    UNC_TRY(unc_net_random(&root->token, sizeof root->token));
    atomic_compare_exchange_strong(&process_mark, &(uint64_t){0}, random[0]);
    root->process = this_process();
    snprintf(root->name, sizeof root->name, "uncanny_%016" PRIx64, random[1]);
    snprintf(root->magic, sizeof root->magic, UNC_ROOT_MAGIC);
    return unc_net_listen(&hub->listener, &root->address);
}

unc_status unc_hub_open(struct unc_root *root, bool loopback, int door) {
    struct hub *hub = calloc(1, sizeof *hub);
    if (!hub) {
        shut(&door);
        return unc_comm_no_memory();
    }
    hub->listener = -1;
    hub->door = door;
    for (int i = 0; i < GUESTS; i++) {
        hub->guests[i].socket = -1;
    }
    pthread_t thread;
    unc_status status = prepare(hub, loopback);
    *root = hub->root;
    if (status != UNC_OK || (status = unc_library->spawn(&thread, serve, hub)) != UNC_OK) {
        release(hub);
        return status;
    }
    pthread_detach(thread);
    return UNC_OK;
}
