/* Collectives, and what the plug-in that carries them gives the runtime. The plug-in works on host
 * memory and blocks its caller. Every wait in it ends, and a failure sets the pending sentence. */
#ifndef UNC_PRIM_COLLECTIVE_H
#define UNC_PRIM_COLLECTIVE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

/* Every rank has a link to every other, and a process may usually open 1024 files. */
enum { UNC_MAX_RANKS = 256 };

enum unc_collective_kind {
    UNC_ALL_REDUCE,
    UNC_REDUCE,
    UNC_REDUCE_SCATTER,
    UNC_ALL_GATHER,
    UNC_BROADCAST,
    UNC_SEND,
    UNC_RECEIVE
};

/* The values of these two are HcclDataType's and HcclReduceOp's. */
enum unc_wire_type {
    UNC_WIRE_I8,
    UNC_WIRE_I16,
    UNC_WIRE_I32,
    UNC_WIRE_F16,
    UNC_WIRE_F32,
    UNC_WIRE_I64,
    UNC_WIRE_U64,
    UNC_WIRE_U8,
    UNC_WIRE_U16,
    UNC_WIRE_U32,
    UNC_WIRE_F64,
    UNC_WIRE_BF16,
    UNC_WIRE_I128,
    UNC_WIRE_TYPES
};
enum unc_combining { UNC_COMBINE_SUM, UNC_COMBINE_PRODUCT, UNC_COMBINE_MAX, UNC_COMBINE_MIN };

static inline size_t unc_wire_size(uint32_t type) {
    static const unsigned char sizes[UNC_WIRE_TYPES] = {1, 2, 4, 2, 4, 8, 8, 1, 2, 4, 8, 2, 16};
    return sizes[type];
}

/* What ranks must agree on. A member that the kind has no use for is 0. */
struct unc_signature {
    uint32_t kind, type, combining;
    uint32_t other; /* the root, or the rank at the other end */
    uint64_t count; /* of one rank's part, where a buffer has a part for each */
};

/* A buffer that this rank has no use for is null. */
struct unc_collective {
    struct unc_signature is;
    char *send, *receive;
};

/* The start of an HcclRootInfo. The name is no secret. */
struct unc_root_info {
    char name[40];
    unsigned char rest[216];
};

/* How a rank finds the others: by root info, or else on this host by the name of a domain. */
struct unc_joining {
    int rank, size;
    const struct unc_root_info *root;
    const char *domain;
    int domain_root; /* the rank that the others of a domain come to */
    bool loopback;   /* whatever interface the environment names */
};

enum { UNC_DOMAIN_MAX = 64 }; /* bytes in a domain's name */

/* One rank's end of a communicator. After `open`, it is for one thread that takes no signals. */
struct unc_group;

struct unc_collectives {
    unc_status (*make_root)(struct unc_root_info *root, bool loopback);
    unc_status (*open)(struct unc_group **group, const struct unc_joining *joining); /* no wait */
    unc_status (*connect)(struct unc_group *group);
    unc_status (*run)(struct unc_group *group, const struct unc_collective *collective);
    void (*close)(struct unc_group *group); /* all that is left to do after a failure */
};

/* All that this plug-in may use of the library. `version` stays the first member. */
struct unc_comm_services {
    const char *version;
    void (*explain)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    const char *(*pending)(void);
    int64_t (*now)(void);
    unc_status (*spawn)(pthread_t *thread, void *(*run)(void *argument), void *argument);
};

/* The plug-in's one export, which gives null to a library of another version. */
typedef const struct unc_collectives *unc_comm_plug_in(const struct unc_comm_services *services);
#define UNC_COMM_PLUG_IN "uncanny_comm_plug_in"

#endif
