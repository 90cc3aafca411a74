#include "pool/memory.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/status.h"

enum { ALIGNMENT = 64, USES = UNC_FOR_CHUNK + 1 };

static _Thread_local struct block {
    void *memory;
    size_t bytes;
} blocks[USES];
static pthread_key_t key;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void release(void *unused) {
    (void)unused;
    for (int use = 0; use < USES; use++) {
        free(blocks[use].memory);
        blocks[use] = (struct block){0};
    }
}

static void make_key(void) {
    pthread_key_create(&key, release);
}

void *unc_thread_memory(enum unc_memory_use use, size_t bytes) {
    struct block *block = &blocks[use];
    if (block->memory && bytes <= block->bytes) {
        return block->memory;
    }
    pthread_once(&once, make_key);
    pthread_setspecific(key, blocks);
    free(block->memory);
    block->bytes = bytes > ALIGNMENT ? bytes : ALIGNMENT;
    if (posix_memalign(&block->memory, ALIGNMENT, block->bytes) != 0) {
        *block = (struct block){0};
        unc_explain("the host has no memory for a kernel's %zu working bytes", bytes);
    }
    return block->memory;
}
