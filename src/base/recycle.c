#include "base/recycle.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { LINE = 64, SIZE_STEP = 512, BINS = 8 };

/* Of each size. The address sanitizer must see every block's end. */
#ifdef __SANITIZE_ADDRESS__
enum { MOST_KEPT = 0 };
#else
enum { MOST_KEPT = 2048 };
#endif

struct header {
    _Alignas(max_align_t) struct header *next;
    struct bin *bin; /* null for a block that is not kept */
};

static struct bin {
    /* A push releases the block's last use, and taking the whole list acquires it. */
    _Alignas(LINE) _Atomic(struct header *) returned;

    _Alignas(LINE) atomic_bool busy; /* guards the rest; whoever finds it set uses malloc */
    struct header *ready;
    int kept;
} bins[BINS];

static struct header *take(struct bin *bin, size_t size) {
    if (!bin->ready) {
        bin->ready = atomic_exchange_explicit(&bin->returned, NULL, memory_order_acquire);
    }
    struct header *header = bin->ready;
    if (header) {
        bin->ready = header->next;
        /* The next block was last in another core's cache. */
        for (size_t at = 0; bin->ready && at < size; at += LINE) {
            __builtin_prefetch((char *)bin->ready + at, 1);
        }
    } else if (bin->kept < MOST_KEPT && (header = aligned_alloc(LINE, size))) {
        header->bin = bin;
        bin->kept++;
    }
    return header;
}

void *unc_block_new(size_t size) {
    if (size > SIZE_MAX - sizeof(struct header)) {
        return NULL;
    }
    size += sizeof(struct header);
    size_t index = (size - 1) / SIZE_STEP;
    struct header *header = NULL;
    if (index < BINS && !atomic_exchange_explicit(&bins[index].busy, true, memory_order_acquire)) {
        header = take(&bins[index], (index + 1) * SIZE_STEP);
        atomic_store_explicit(&bins[index].busy, false, memory_order_release);
    }
    if (!header && (header = malloc(size))) {
        header->bin = NULL;
    }
    return header ? header + 1 : NULL;
}

void unc_block_free(void *block) {
    struct header *header = block ? (struct header *)block - 1 : NULL;
    if (!header || !header->bin) {
        free(header);
        return;
    }
    header->next = atomic_load_explicit(&header->bin->returned, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(&header->bin->returned, &header->next, header,
                                                  memory_order_release, memory_order_relaxed)) {
    }
}
