/* The state of a launch, and of one emulated core that runs its blocks one after another. Only the
 * core's own fibre touches a core while it runs; between rounds, only the scheduler does. */
#ifndef UNC_KERNEL_BLOCK_H
#define UNC_KERNEL_BLOCK_H

#include <pthread.h>
#include <stdatomic.h>

#include "kernel/kernel.h"
#include "kernel/operand.h"
#include "kernel/stream.h"
#include "pool/fibre.h"

enum {
    UNC_POSITIONS = 16,
    UNC_PIPE_BUFFERS = 64, /* the most that one TPipe may make */
    UNC_RECORDS = 256,     /* used in turn, so that a stale handle stays recognisable a while */
    UNC_PIPES = 8,
    UNC_EVENT_IDS = 8,
    UNC_CORE_FLAG_MODES = 3,
    UNC_CORE_FLAG_IDS = 11,
    UNC_KNOWN_EXTENTS = 16
};

/* The values of TPosition. */
enum unc_position {
    UNC_GM,
    UNC_A1,
    UNC_A2,
    UNC_B1,
    UNC_B2,
    UNC_C1,
    UNC_C2,
    UNC_CO1,
    UNC_CO2,
    UNC_VECIN,
    UNC_VECOUT,
    UNC_VECCALC,
    UNC_SPM,
    UNC_TSCM
};

struct uncannyQueue {
    struct unc_core *core;
    uint8_t first, buffers; /* its records, which wrap round with the type */
    uint8_t next;           /* the buffer that is tried first */
    int depth, queued;
    uint8_t order[UNC_PIPE_BUFFERS]; /* the queued records, oldest first */
};

/* Cleared when a pipe starts. */
struct unc_pipe {
    uint32_t used[UNC_MEMORY_COUNT];
    int buffers;
    uint8_t held[UNC_POSITIONS];
};

/* Cleared when first used, since most kernels set no flag. */
struct unc_flags {
    uint8_t pending[UNC_PIPES][UNC_PIPES][UNC_EVENT_IDS];
    uint8_t reserved[UNC_PIPES][UNC_PIPES];
    int core_waits[UNC_CORE_FLAG_IDS];
};

/* Spots a loop that reads the same addresses again and again. See unc_note_read. */
struct unc_poll {
    uintptr_t watched, trail, last_trail;
    unsigned misses, turns;
};

/* Cleared when a block starts. */
struct unc_block {
    int number; /* among all of the launch's, in which a block's cube core precedes its others */
    int64_t pipe_address, workspace;
    enum unc_atomic atomic;
    unc_dtype atomic_type;
    struct unc_pipe pipe;
    struct unc_poll poll;
    int records;    /* made so far */
    uint64_t moved; /* bytes copied from and to global memory */
    bool has_flags;
    bool wrote; /* to global memory, since the block began or last paused in a polling loop */
};

/* What a paused block waits for. With no `over`, it is polling, and can always go on. */
struct unc_wait {
    const struct uncannyCall *call;
    bool (*over)(const struct unc_core *core);
    const char *what;
    const atomic_int *word;
    int value; /* for `over`; when polling, whether the block has done nothing else of late */
};

enum unc_core_state { UNC_CORE_IDLE, UNC_CORE_PAUSED, UNC_CORE_STOPPED };

struct unc_core {
    struct unc_unit unit; /* first, so that unc_running_unit finds the core */
    struct unc_run *run;
    enum unc_core_state state;
    struct unc_core *next;
    struct unc_block block;
    struct unc_wait wait;
    bool unfenced;                /* streaming stores have yet to be made visible */
    bool hangs;                   /* the fault that is stopping it would hang the chip */
    enum unc_kernel_rule broken;  /* by that fault */
    struct unc_watch *idle_watch; /* made by the first checked launch, and kept */
    uint64_t extent_count;
    struct unc_extent extents[UNC_KNOWN_EXTENTS]; /* allocations that this launch has looked up */
    struct unc_forecast forecast;                 /* from the copies in since the last one out */
    uintptr_t last_input[UNC_FORECASTS];          /* where those copies read */
    uint8_t next_record;
    char *memory[UNC_MEMORY_COUNT];
    void *scratch;
    uint64_t scratch_bytes;
    struct unc_fibre fibre;
    struct unc_flags flags;
    struct uncannyBuffer buffers[UNC_RECORDS];
    struct uncannyQueue queues[UNC_RECORDS]; /* each at the index of its first buffer */
};

struct unc_barrier {
    atomic_int arrived, passed;
};

typedef atomic_int unc_core_flags[UNC_CORE_FLAG_MODES][UNC_CORE_FLAG_IDS];

struct unc_run {
    const struct unc_kernel *kernel;
    struct unc_audit *audit;                  /* null unless the launch is checked */
    bool measured;                            /* whether the observer wants `moved` and `peaks` */
    _Atomic uint64_t moved;                   /* bytes, by the blocks that have ended */
    _Atomic uint32_t peaks[UNC_MEMORY_COUNT]; /* the most that one core has taken */
    int task_type;
    int cubes, vectors;  /* cores of each kind that run one block */
    int units;           /* blocks times both */
    int residents;       /* how many of them the chip can hold at once */
    int64_t alone_until; /* while one thread works alone: when it should call the others; else 0 */
    bool resumes;        /* this round began with blocks to resume */
    atomic_int next_unit, paused_count;
    atomic_bool stopping, streams;
    _Atomic int64_t busy;           /* nanoseconds, over all threads */
    atomic_uint flushes;            /* counting one orders it after every earlier one */
    struct unc_barrier barriers[3]; /* of the vector cores, of all cores, and of a stated number */
    _Atomic(unc_core_flags *) core_flags; /* sets by each unit; made when first needed */
    pthread_mutex_t lock;                 /* guards the rest, during a round */
    struct unc_core *ready, *paused;
    int wanted_type; /* what the kernel has declared */
    unc_status status;
    int failed_unit;
    char *message; /* UNC_MESSAGE_MAX bytes */
};

static inline struct unc_core *unc_core(const struct uncannyCall *call) {
    return (struct unc_core *)unc_unit(call);
}

/* A core's place in its block: -1 for the cube core, else which of the vector cores it is. */
static inline int unc_sub_block(const struct unc_run *run, int unit) {
    return unit % (run->cubes + run->vectors) - run->cubes;
}

/* What GetBlockIdx gives. */
static inline int unc_block_index(const struct unc_run *run, int unit) {
    int block = unit / (run->cubes + run->vectors);
    int sub = unc_sub_block(run, unit);
    return sub < 0 ? block : block * run->vectors + sub;
}

/* core.c: cores outlive launches, so that a launch maps no memory. `hint` keeps a thread on the
 * same core. A core whose block did not end is discarded. Taking one may fail. */
struct unc_core *unc_core_take(const struct unc_chip *chip, int hint, void (*body)(void *core));
void unc_core_give_back(struct unc_core *core, int hint);
void unc_core_discard(struct unc_core *core);
uint32_t unc_memory_bytes(const struct unc_chip *chip, enum unc_memory memory);

/* run.c: pauses the block until wait.over holds; stops it with a sentence; starts the launch again
 * if the declared task type needs other cores. */
void unc_core_wait(struct unc_core *core, struct unc_wait wait);
__attribute__((noreturn)) void unc_core_stop(struct unc_core *core, unc_status status,
                                             const struct uncannyCall *call, const char *sentence);
void unc_core_declare(struct unc_core *core, const struct uncannyCall *call, int task_type);

/* "kernel relu, block 2", for messages. */
struct unc_text unc_block_text(const struct unc_run *run, int unit);

/* As unc_fault_as, for what would hang the chip. */
#define unc_fault_hang(rule, ...) (unc_blame(rule, true), uncannyKernelFault(__VA_ARGS__))

/* usage.c: what a measured launch tells the observer, as a pipe grows and when all has ended. */
void unc_usage_grew(struct unc_run *run, enum unc_memory memory, uint32_t used);
void unc_usage_tell(const struct unc_run *run);

/* global.c: notes a read, and lets other blocks run if this one seems to be polling. */
void unc_note_read(struct unc_core *core, const struct uncannyCall *call, const void *address);

/* global.c: the allocation at an address, or null. It lasts until the next look-up. */
const struct unc_extent *unc_global_extent(struct unc_core *core, const struct uncannyCall *call,
                                           const char *address);

/* global.c: the check of unc_global_span. An atomic write may reach into the padding, as kernels
 * add zeros there for a ragged tail. */
char *unc_global_check(struct unc_core *core, const struct uncannyCall *call, const char *name,
                       struct uncannyGlobal place, uint64_t bytes, enum unc_verb access);

/* copy.c: makes the core's streaming stores visible before what it does next. */
void unc_core_fence(struct unc_core *core);

/* local.c: names for messages. */
const char *unc_memory_name(enum unc_memory memory);
const char *unc_position_name(int position);
const char *unc_pipe_name(int pipe);

#endif
