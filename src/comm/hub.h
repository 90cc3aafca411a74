/* The rendezvous: a thread in the process that made the root info. It admits only connections that
 * show the token, relays frames between them, and tells all of them who has joined and who has
 * gone. It ends when its last rank has left. */
#ifndef UNC_COMM_HUB_H
#define UNC_COMM_HUB_H

#include "comm/net.h"

#define UNC_ROOT_MAGIC "Uncanny " UNC_VERSION

struct unc_root {
    char name[40];
    char magic[24];
    struct unc_secret token;
    uint64_t process; /* that the hub is in */
    union unc_address address;
};

_Static_assert(sizeof(struct unc_root) <= sizeof(struct unc_root_info), "it travels as that");

/* A link's end: where Gloo listens, and what the other rank must send there to prove itself. Only
 * holders of the token are told the secret, and the token itself never goes to an unproven port. */
struct unc_card {
    struct unc_secret secret;
    uint64_t address_bytes;
    char address[192];
};

enum unc_frame_kind {
    UNC_FRAME_JOIN = 1, /* relayed without its token */
    UNC_FRAME_REFUSAL,  /* the hub's own: the communicator cannot be made */
    UNC_FRAME_GONE,     /* a rank's last frame, or else the hub's for it */
    UNC_FRAME_CARD,
    UNC_FRAME_VOTE,
    UNC_FRAME_ROLL_CALL,
    UNC_FRAME_PRESENT
};

enum { UNC_EVERYONE = -1, UNC_FRAME_TEXT = 496 };

struct unc_frame {
    int32_t kind, from, to;
    int32_t round; /* of a vote, from 1 */
    union {
        char sentence[UNC_FRAME_TEXT]; /* why; in a vote, empty for yes */
        struct {
            struct unc_secret token;
            int32_t size, has_hub;
        } join;
        struct unc_card card;
    };
};

/* `door`, unless it is -1, is a listener from domain.h. The hub takes it over, even on a failure.
 */
unc_status unc_hub_open(struct unc_root *root, bool loopback, int door);

bool unc_hub_is_here(const struct unc_root *root);

#endif
