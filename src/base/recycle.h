/* Small blocks that one thread makes and another ends, a thousand times for each token of a
 * language model. malloc takes its arena's lock for those; this hands them round without waiting,
 * and keeps a bounded number for ever. */
#ifndef UNC_BASE_RECYCLE_H
#define UNC_BASE_RECYCLE_H

#include <stddef.h>

/* As malloc and free, for any size and any thread. */
void *unc_block_new(size_t size);
void unc_block_free(void *block);

#endif
