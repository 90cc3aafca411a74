/* Stores that bypass the cache, for each instruction set. */
#ifndef UNC_KERNEL_STREAM_H
#define UNC_KERNEL_STREAM_H

#include <stddef.h>

#include "base/isa.h"

struct unc_streamer {
    /* As memcpy. Another thread may rely on the bytes only after this one's `fence`. */
    void (*copy)(char *to, const char *from, size_t bytes);
    void (*fence)(void);
};

UNC_ISA_DECLARE(struct unc_streamer, unc_streamer);

#endif
