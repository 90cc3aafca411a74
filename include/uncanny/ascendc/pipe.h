/* Pipes, queues and buffers. The objects are handles: the library keeps the state, for each core.
 */
#ifndef UNCANNY_ASCENDC_PIPE_H
#define UNCANNY_ASCENDC_PIPE_H

#include "sync.h"

namespace AscendC {

class TPipe;

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0> class TQueBind {
public:
    template <typename T>
    LocalTensor<T> AllocTensor(const uncanny::Call &call = uncanny::Call("AllocTensor")) {
        return {uncannyQueueAlloc(&call, queue_), bytes_};
    }
    template <typename T>
    void AllocTensor(LocalTensor<T> &tensor,
                     const uncanny::Call &call = uncanny::Call("AllocTensor")) {
        tensor = AllocTensor<T>(call);
    }
    template <typename T>
    bool EnQue(const LocalTensor<T> &tensor, const uncanny::Call &call = uncanny::Call("EnQue")) {
        uncannyQueuePut(&call, queue_, tensor.place().buffer);
        return true;
    }
    template <TPosition, TPosition, typename T>
    bool EnQue(const LocalTensor<T> &tensor, const uncanny::Call &call = uncanny::Call("EnQue")) {
        uncanny::note(UNCANNY_NOTE_BOUND_QUEUE, queue_, call);
        return EnQue<T>(tensor, call);
    }
    template <typename T> LocalTensor<T> DeQue(const uncanny::Call &call = uncanny::Call("DeQue")) {
        return {uncannyQueueTake(&call, queue_, nullptr), bytes_};
    }
    template <TPosition, TPosition, typename T>
    LocalTensor<T> DeQue(const uncanny::Call &call = uncanny::Call("DeQue")) {
        return DeQue<T>(call);
    }
    template <typename T>
    void DeQue(LocalTensor<T> &tensor, const uncanny::Call &call = uncanny::Call("DeQue")) {
        tensor = {uncannyQueueTake(&call, queue_, tensor.place().buffer), bytes_};
    }
    template <typename T>
    void FreeTensor(const LocalTensor<T> &tensor,
                    const uncanny::Call &call = uncanny::Call("FreeTensor")) {
        uncannyQueueFree(&call, queue_, tensor.place().buffer);
    }

    int32_t GetTensorCountInQue(const uncanny::Call &call = uncanny::Call("GetTensorCountInQue")) {
        return uncannyQueueCount(&call, queue_, false);
    }
    bool HasTensorInQue(const uncanny::Call &call = uncanny::Call("HasTensorInQue")) {
        return GetTensorCountInQue(call) > 0;
    }
    bool VacantInQue(const uncanny::Call &call = uncanny::Call("VacantInQue")) {
        return GetTensorCountInQue(call) < depth;
    }
    bool HasIdleBuffer(const uncanny::Call &call = uncanny::Call("HasIdleBuffer")) {
        return uncannyQueueCount(&call, queue_, true) > 0;
    }
    /* Queues hold no event ids here, so there are none to give back. */
    void FreeAllEvent() {}

private:
    friend class TPipe;
    uncannyQueue *queue_ = nullptr;
    uint32_t bytes_ = 0;
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<pos, pos, depth, mask> {};

template <TPosition pos = TPosition::LCM> class TBuf {
public:
    template <typename T> LocalTensor<T> Get() const { return {place_, bytes_}; }
    template <typename T> LocalTensor<T> Get(uint32_t count) const {
        return GetWithOffset<T>(count, 0);
    }
    /* Like any view, this may overreach as long as it is not used there. */
    template <typename T> LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byteOffset) const {
        return {{uncanny::advance<char>(place_.data, byteOffset), place_.buffer},
                count * uncanny::bitsOf<T> / 8};
    }
    template <typename T> LocalTensor<T> AllocTensor() const { return Get<T>(); }
    template <typename T> void FreeTensor(const LocalTensor<T> &) const {}

private:
    friend class TPipe;
    uncannyLocal place_{};
    uint32_t bytes_ = 0;
};

class TPipe {
public:
    TPipe() { Init(); }

    void Init(const uncanny::Call &call = uncanny::Call("TPipe")) {
        uncannyPipeStart(&call, false);
        uncanny::set(UNCANNY_PIPE, reinterpret_cast<intptr_t>(this), call);
    }
    void Reset(const uncanny::Call &call = uncanny::Call("Reset")) {
        uncannyPipeStart(&call, true);
    }
    void Destroy(const uncanny::Call &call = uncanny::Call("Destroy")) { Reset(call); }

    /* The sizes are taken wide, so that one that would wrap round on the chip is refused. */
    template <TPosition src, TPosition dst, int32_t depth, auto mask>
    bool InitBuffer(TQueBind<src, dst, depth, mask> &queue, int64_t buffers, int64_t bytes,
                    const uncanny::Call &call = uncanny::Call("InitBuffer")) {
        TPosition position = dst;
        if constexpr (dst == TPosition::GM) {
            position = src;
        }
        queue.queue_ = uncannyQueueMake(&call, static_cast<int>(position), depth, buffers, bytes);
        queue.bytes_ = wholeBlocks(bytes);
        if constexpr (src != dst && src != TPosition::GM && dst != TPosition::GM) {
            uncanny::note(UNCANNY_NOTE_BOUND_QUEUE, queue.queue_, call);
        }
        return true;
    }
    template <TPosition pos>
    bool InitBuffer(TBuf<pos> &buffer, int64_t bytes,
                    const uncanny::Call &call = uncanny::Call("InitBuffer")) {
        buffer.place_ = uncannyBufferMake(&call, static_cast<int>(pos), bytes);
        buffer.bytes_ = wholeBlocks(bytes);
        return true;
    }

    TEventID FetchEventID(HardEvent event,
                          const uncanny::Call &call = uncanny::Call("FetchEventID")) {
        return uncanny::flag(UNCANNY_FLAG_FETCH, event, 0, call);
    }
    template <HardEvent event>
    TEventID FetchEventID(const uncanny::Call &call = uncanny::Call("FetchEventID")) {
        return FetchEventID(event, call);
    }
    template <HardEvent event>
    TEventID AllocEventID(const uncanny::Call &call = uncanny::Call("AllocEventID")) {
        return uncanny::flag(UNCANNY_FLAG_RESERVE, event, 0, call);
    }
    template <HardEvent event>
    void ReleaseEventID(int32_t id, const uncanny::Call &call = uncanny::Call("ReleaseEventID")) {
        uncanny::flag(UNCANNY_FLAG_RELEASE, event, id, call);
    }

private:
    static uint32_t wholeBlocks(int64_t bytes) {
        return (static_cast<uint32_t>(bytes) + 31) & ~31U;
    }
};

inline TPipe *GetTPipePtr(const uncanny::Call &call = uncanny::Call("GetTPipePtr")) {
    auto *pipe = reinterpret_cast<TPipe *>(uncanny::get(UNCANNY_PIPE, call));
    if (!pipe) {
        uncannyKernelFault(&call, "this block has not made a TPipe yet");
    }
    return pipe;
}

} // namespace AscendC

using AscendC::GetTPipePtr;

#endif
