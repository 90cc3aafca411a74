/* What a block knows of itself and its launch: its index, its kind of core, its workspace and its
 * tiling. The vendor's compiler fixes some of these at build time; here all are found as it runs.
 */
#ifndef UNCANNY_ASCENDC_SYSTEM_H
#define UNCANNY_ASCENDC_SYSTEM_H

#include "launch.h"
#include "tensor.h"

enum KernelMetaType {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2
};

namespace uncanny {

inline int64_t get(uncannyRegister which, const Call &call) {
    return uncannyKernelGet(&call, which);
}

inline void set(uncannyRegister which, int64_t value, const Call &call) {
    uncannyKernelSet(&call, which, value);
}

/* An object and not a macro, so that a kernel's own variable of the same name hides it. */
struct RegisterName {
    uncannyRegister which;
    const char *name;
    operator int64_t() const { return get(which, Call(name)); }
};

template <typename T> T loadTiling(const void *tiling, const Call &call = Call("GET_TILING_DATA")) {
    return load<T>(uncannyGlobalUse(&call, globalAt(tiling), sizeof(T), {UNCANNY_LOAD, -1}, 0));
}

} // namespace uncanny

namespace AscendC {

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

inline int64_t GetBlockIdx(const uncanny::Call &call = uncanny::Call("GetBlockIdx")) {
    return uncanny::get(UNCANNY_BLOCK_INDEX, call);
}
inline int64_t GetBlockNum(const uncanny::Call &call = uncanny::Call("GetBlockNum")) {
    return uncanny::get(UNCANNY_BLOCK_COUNT, call);
}
inline int64_t GetSubBlockIdx(const uncanny::Call &call = uncanny::Call("GetSubBlockIdx")) {
    return uncanny::get(UNCANNY_SUB_BLOCK_INDEX, call);
}
inline int64_t GetSubBlockNum(const uncanny::Call &call = uncanny::Call("GetSubBlockNum")) {
    return uncanny::get(UNCANNY_SUB_BLOCK_COUNT, call);
}
inline int64_t GetTaskRation(const uncanny::Call &call = uncanny::Call("GetTaskRation")) {
    return uncanny::get(UNCANNY_SUB_BLOCK_COUNT, call);
}
inline int64_t GetSystemCycle(const uncanny::Call &call = uncanny::Call("GetSystemCycle")) {
    return uncanny::get(UNCANNY_CYCLE, call);
}
constexpr int16_t GetDataBlockSizeInBytes() {
    return ONE_BLK_SIZE;
}

/* Where this block's `count` elements start. The samples of the tik2 era use it. */
template <typename T>
inline GM_ADDR ParamOffset(GM_ADDR start, uint64_t count,
                           const uncanny::Call &call = uncanny::Call("ParamOffset")) {
    auto block = static_cast<uint64_t>(GetBlockIdx(call));
    return reinterpret_cast<GM_ADDR>(
        uncanny::advance<T>(reinterpret_cast<char *>(start), block * count));
}

inline void SetSysWorkspace(GM_ADDR workspace,
                            const uncanny::Call &call = uncanny::Call("SetSysWorkspace")) {
    if (uncanny::get(UNCANNY_WORKSPACE, call) == 0) {
        uncanny::set(UNCANNY_WORKSPACE, reinterpret_cast<intptr_t>(workspace), call);
    }
}

/* A launch under HAVE_WORKSPACE has already moved the argument, and set the system's part. */
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace,
                                const uncanny::Call &call = uncanny::Call("GetUserWorkspace")) {
    intptr_t start = uncanny::get(UNCANNY_WORKSPACE, call);
    start = start ? start : reinterpret_cast<intptr_t>(workspace);
    return start ? reinterpret_cast<GM_ADDR>(start + UNCANNY_SYSTEM_WORKSPACE) : nullptr;
}

inline GM_ADDR GetSysWorkSpacePtr(const uncanny::Call &call = uncanny::Call("GetSysWorkSpacePtr")) {
    return reinterpret_cast<GM_ADDR>(uncanny::get(UNCANNY_WORKSPACE, call));
}

} // namespace AscendC

using AscendC::GetSysWorkSpacePtr;

inline constexpr uncanny::RegisterName block_idx{UNCANNY_BLOCK_INDEX, "block_idx"};
inline constexpr uncanny::RegisterName block_num{UNCANNY_BLOCK_COUNT, "block_num"};

#define ASCEND_IS_AIC (::uncanny::get(UNCANNY_ON_CUBE, ::uncanny::Call("ASCEND_IS_AIC")) != 0)
#define ASCEND_IS_AIV (::uncanny::get(UNCANNY_ON_CUBE, ::uncanny::Call("ASCEND_IS_AIV")) == 0)
#define g_coreType (ASCEND_IS_AIC ? ::AscendC::AIC : ::AscendC::AIV)

#define KERNEL_TASK_TYPE_DEFAULT(type)                                                             \
    ::uncanny::set(UNCANNY_TASK_TYPE, type, ::uncanny::Call("KERNEL_TASK_TYPE_DEFAULT"))

#define TILING_KEY_VAR                                                                             \
    static_cast<uint64_t>(::uncanny::get(UNCANNY_TILING_KEY, ::uncanny::Call("TILING_KEY_IS")))
#define TILING_KEY_IS(key) (TILING_KEY_VAR == static_cast<uint64_t>(key))

/* The type's name is what the compiler shows to a kernel that expects a generated struct. */
#define REGISTER_TILING_DEFAULT(...)                                                               \
    using type_named_by_REGISTER_TILING_DEFAULT [[maybe_unused]] = __VA_ARGS__
#define GET_TILING_DATA_WITH_STRUCT(type, name, tiling)                                            \
    type name = ::uncanny::loadTiling<type>(tiling)
#ifndef GET_TILING_DATA
#define GET_TILING_DATA(name, tiling)                                                              \
    GET_TILING_DATA_WITH_STRUCT(type_named_by_REGISTER_TILING_DEFAULT, name, tiling)
#endif

#endif
