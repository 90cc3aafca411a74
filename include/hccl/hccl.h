/* Collectives between the ranks of a communicator. Buffers are device memory, and counts are of
 * elements. A collective is queued on its stream; what goes wrong between ranks is reported when
 * that stream is synchronised. */
#ifndef UNCANNY_HCCL_HCCL_H
#define UNCANNY_HCCL_HCCL_H

#include "../acl/acl.h"
#include "hccl_types.h"

/* One rank makes the root info and hands it to the others. Its process must live until all have
 * joined, and it serves for one communicator. */
UNCANNY_API HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo);

/* Joins on the thread's device, and waits until all ranks have. */
UNCANNY_API HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo,
                                            uint32_t rank, HcclComm *comm);

/* Makes rank i on devices[i], all in this process. */
UNCANNY_API HcclResult HcclCommInitAll(uint32_t ndev, int32_t *devices, HcclComm *comms);

/* Collectives that are already queued still run. */
UNCANNY_API HcclResult HcclCommDestroy(HcclComm comm);

/* The name is the same on every rank, and fits in COMM_NAME_MAX_LENGTH bytes. */
UNCANNY_API HcclResult HcclGetCommName(HcclComm comm, char *commName);

UNCANNY_API HcclResult HcclAllReduce(void *sendBuf, void *recvBuf, uint64_t count,
                                     HcclDataType dataType, HcclReduceOp op, HcclComm comm,
                                     aclrtStream stream);
UNCANNY_API HcclResult HcclBroadcast(void *buf, uint64_t count, HcclDataType dataType,
                                     uint32_t root, HcclComm comm, aclrtStream stream);

/* recvBuf is used only on the root. */
UNCANNY_API HcclResult HcclReduce(void *sendBuf, void *recvBuf, uint64_t count,
                                  HcclDataType dataType, HcclReduceOp op, uint32_t root,
                                  HcclComm comm, aclrtStream stream);

/* The larger buffer has a part for each rank. The smaller may be this rank's part of it. */
UNCANNY_API HcclResult HcclAllGather(void *sendBuf, void *recvBuf, uint64_t sendCount,
                                     HcclDataType dataType, HcclComm comm, aclrtStream stream);
UNCANNY_API HcclResult HcclReduceScatter(void *sendBuf, void *recvBuf, uint64_t recvCount,
                                         HcclDataType dataType, HcclReduceOp op, HcclComm comm,
                                         aclrtStream stream);

/* Each holds its stream until the other rank's has reached the matching call. */
UNCANNY_API HcclResult HcclSend(void *sendBuf, uint64_t count, HcclDataType dataType,
                                uint32_t destRank, HcclComm comm, aclrtStream stream);
UNCANNY_API HcclResult HcclRecv(void *recvBuf, uint64_t count, HcclDataType dataType,
                                uint32_t srcRank, HcclComm comm, aclrtStream stream);

#endif
