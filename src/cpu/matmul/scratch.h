/* Working memory for a matrix product. The last block is kept for the next product, since fresh
 * pages would cost more than a small product does. */
#ifndef UNC_CPU_MATMUL_SCRATCH_H
#define UNC_CPU_MATMUL_SCRATCH_H

#include <stddef.h>

/* Memory aligned to 64 bytes, or null. Any thread may call these. */
void *unc_matmul_borrow(size_t bytes);
void unc_matmul_return(void *memory);

#endif
