#include "cpu/matmul/scratch.h"

#include <stdatomic.h>

#include "base/arithmetic.h"
#include "cpu/cpu.h"

struct block {
    size_t bytes;
    _Alignas(64) char memory[];
};

/* Whoever exchanges a block out of here owns it, and sees what its last owner wrote. */
static _Atomic(struct block *) kept;

/* A huge page: a panel on small pages falls unevenly on the sets of the cache. */
enum { UNIT = 2 << 20 };

static void release(struct block *block) {
    if (block) {
        unc_cpu_backend.release(block, block->bytes);
    }
}

void *unc_matmul_borrow(size_t bytes) {
    bytes = (size_t)unc_round_up((int64_t)(bytes + sizeof(struct block)), UNIT);
    struct block *block = atomic_exchange(&kept, NULL);
    if (!block || block->bytes < bytes) {
        release(block);
        /* As the host's memory, which a forked child inherits along with `kept`. */
        block = unc_cpu_backend.allocate(bytes, true);
        if (!block) {
            return NULL;
        }
        block->bytes = bytes;
    }
    return block->memory;
}

void unc_matmul_return(void *memory) {
    release(atomic_exchange(&kept, (struct block *)memory - 1));
}
