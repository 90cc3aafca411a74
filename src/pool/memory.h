/* Working memory for kernels, which each thread keeps until it ends. */
#ifndef UNC_POOL_MEMORY_H
#define UNC_POOL_MEMORY_H

#include <stddef.h>

/* The thread that starts a loop also runs chunks of it, so it needs one block for each part. */
enum unc_memory_use { UNC_FOR_LOOP, UNC_FOR_CHUNK };

/* Aligned to 64 bytes, holding anything, and valid until this thread next asks for the same use.
 * Null, with the pending sentence set, if there is none. */
void *unc_thread_memory(enum unc_memory_use use, size_t bytes);

#endif
