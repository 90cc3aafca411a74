/* The handle that ATB's headers name. No HCCL function is implemented. */
#ifndef UNCANNY_HCCL_HCCL_TYPES_H
#define UNCANNY_HCCL_HCCL_TYPES_H

typedef void *HcclComm;

#endif
