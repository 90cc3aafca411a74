/* What an instruction needs from the block that runs it: its state, checked addresses, and a way to
 * stop. A stop never returns and unwinds nothing, so an instruction holds no lock and no memory
 * of its own across a check. A block has 1 MiB of stack, and is in the default floating-point
 * mode. */
#ifndef UNC_KERNEL_OPERAND_H
#define UNC_KERNEL_OPERAND_H

#include "base/chip.h"
#include "base/dtype.h"
#include "base/host.h"
#include "kernel/check/check.h"
#include "kernel/vector_state.h"
#include "uncanny/ascendc/core.h"

/* The unit of on-chip addresses and lengths. */
enum { UNC_DATA_BLOCK = 32 };

/* Stops the kernel. The message gains the kernel, the block, and the call's name and line. */
#define unc_fault uncannyKernelFault

/* The same, for a rule that has a name in the checker. */
#define unc_fault_as(rule, ...) (unc_blame(rule, false), uncannyKernelFault(__VA_ARGS__))
__attribute__((cold)) void unc_blame(enum unc_kernel_rule rule, bool hangs);

static inline uint64_t unc_whole_blocks(uint64_t bytes) {
    return (bytes + UNC_DATA_BLOCK - 1) & -(uint64_t)UNC_DATA_BLOCK;
}

enum unc_memory { UNC_UB, UNC_L1, UNC_L0A, UNC_L0B, UNC_L0C, UNC_MEMORY_COUNT };

enum unc_buffer_state { UNC_BUFFER_HELD, UNC_BUFFER_QUEUED, UNC_BUFFER_FREE, UNC_BUFFER_GONE };

struct uncannyBuffer {
    char *begin;
    uint32_t bytes;
    uint8_t memory; /* enum unc_memory */
    uint8_t state;  /* enum unc_buffer_state */
    uint8_t position;
    struct uncannyQueue *queue; /* null unless a queue owns it */
};

/* The part of a block that instructions see. */
struct unc_unit {
    enum unc_isa isa;
    const struct unc_chip *chip;
    struct unc_vector_state vector;
    struct unc_watch *watch; /* null unless the launch is checked */
};

/* Not initial-exec: that needs static room for all our thread-local data, and so fails dlopen. */
extern _Thread_local struct unc_unit *unc_running_unit;

/* The block that is running on this thread. A call from host code ends the program. */
static inline struct unc_unit *unc_unit(const struct uncannyCall *call) {
    if (!unc_running_unit) {
        unc_fault(call, "this works only inside a kernel, and a kernel must be launched");
    }
    return unc_running_unit;
}

/* As unc_ub_span, in any on-chip memory. */
char *unc_local_span(const struct uncannyCall *call, const char *name, struct uncannyLocal place,
                     uint64_t bytes, unsigned alignment);

__attribute__((noreturn, cold)) void unc_ub_refuse(const struct uncannyCall *call, const char *name,
                                                   struct uncannyLocal place, uint64_t bytes,
                                                   unsigned alignment);

/* Bytes from a place to the end of its buffer, for a place that has passed a check. */
static inline uint64_t unc_local_room(struct uncannyLocal place) {
    return (uint64_t)(place.buffer->begin + place.buffer->bytes - place.data);
}

/* Gives the address of operand `name`, once it is known to be in the unified buffer, to start on a
 * multiple of `alignment` (a power of two), and to have `bytes` inside a live buffer. */
static inline char *unc_ub_span(const struct uncannyCall *call, const char *name,
                                struct uncannyLocal place, uint64_t bytes, unsigned alignment) {
    const struct uncannyBuffer *buffer = place.buffer;
    if (buffer && buffer->memory == UNC_UB && buffer->state < UNC_BUFFER_FREE) {
        uint64_t offset = (uintptr_t)place.data - (uintptr_t)buffer->begin;
        if (offset <= buffer->bytes && bytes <= buffer->bytes - offset &&
            ((uintptr_t)place.data & (alignment - 1)) == 0) {
            return place.data;
        }
    }
    unc_ub_refuse(call, name, place, bytes, alignment);
}

/* Gives the address of operand `name`, once its `bytes` are known to lie in its allocation. */
char *unc_global_span(const struct uncannyCall *call, const char *name, struct uncannyGlobal place,
                      uint64_t bytes, bool write);

/* Host memory on a 64-byte boundary, which lasts until this block's next call of this function. */
void *unc_scratch(const struct uncannyCall *call, uint64_t bytes);

enum unc_atomic { UNC_ATOMIC_NONE, UNC_ATOMIC_ADD, UNC_ATOMIC_MAX, UNC_ATOMIC_MIN };

/* Combines `count` elements into checked global memory, atomically between blocks. The type is one
 * of f32, f16, bf16, i8, i16 and i32. */
void unc_atomic_combine(enum unc_atomic how, unc_dtype dtype, void *to, const void *from,
                        uint64_t count);

#endif
