// A context says which stream operations run on. It is read at each Execute.
#ifndef UNCANNY_ATB_CONTEXT_H
#define UNCANNY_ATB_CONTEXT_H

#include <new>

#include "types.h"

namespace atb {

// Set for each thread. PRELAUNCH only checks; LAUNCH, like NORMAL, queues the work.
enum ExecuteType : int { EXECUTE_NORMAL = 0, EXECUTE_PRELAUNCH, EXECUTE_LAUNCH };

// Both give the same results.
enum LaunchMode : int { KERNEL_LAUNCH_MODE = 0, GRAPH_LAUNCH_MODE };

class Context {
public:
    virtual ~Context() = default;
    virtual Status SetExecuteStream(aclrtStream stream) = 0;
    virtual aclrtStream GetExecuteStream() const = 0;
    virtual Status SetAsyncTilingCopyStatus(bool enable) = 0;
    virtual bool GetAsyncTilingCopyStatus() const = 0;
    virtual Status SetExecuteStreams(const std::vector<aclrtStream> &streams) = 0;
    virtual std::vector<aclrtStream> GetExecuteStreams() = 0;
    virtual Status SetExecuteType(ExecuteType type) = 0;
    virtual ExecuteType GetExecuteType() = 0;
    virtual Status SetLaunchMode(LaunchMode mode) = 0;
    virtual LaunchMode GetLaunchMode() = 0;
};

namespace UNCANNY_ATB_DETAIL {

class LibraryContext final : public Context {
public:
    ~LibraryContext() override { uncannyAtbRemove(this); }
    Status SetExecuteStream(aclrtStream stream) override {
        return uncannyAtbSetStreams(this, &stream, 1, true);
    }
    aclrtStream GetExecuteStream() const override { return uncannyAtbGetExecuteStream(this); }
    Status SetAsyncTilingCopyStatus(bool enable) override {
        return uncannyAtbSetOption(this, UNCANNY_ATB_ASYNC_TILING, enable);
    }
    bool GetAsyncTilingCopyStatus() const override {
        return uncannyAtbGetOption(this, UNCANNY_ATB_ASYNC_TILING) != 0;
    }
    Status SetExecuteStreams(const std::vector<aclrtStream> &streams) override {
        return uncannyAtbSetStreams(this, streams.data(), streams.size(), false);
    }
    std::vector<aclrtStream> GetExecuteStreams() override {
        std::vector<aclrtStream> streams(uncannyAtbGetStreams(this, nullptr, 0));
        uncannyAtbGetStreams(this, streams.data(), streams.size());
        return streams;
    }
    Status SetExecuteType(ExecuteType type) override {
        return uncannyAtbSetOption(this, UNCANNY_ATB_EXECUTE_TYPE, type);
    }
    ExecuteType GetExecuteType() override {
        return static_cast<ExecuteType>(uncannyAtbGetOption(this, UNCANNY_ATB_EXECUTE_TYPE));
    }
    Status SetLaunchMode(LaunchMode mode) override {
        return uncannyAtbSetOption(this, UNCANNY_ATB_LAUNCH_MODE, mode);
    }
    LaunchMode GetLaunchMode() override {
        return static_cast<LaunchMode>(uncannyAtbGetOption(this, UNCANNY_ATB_LAUNCH_MODE));
    }
};

} // namespace UNCANNY_ATB_DETAIL

UNCANNY_ATB_INLINE Status CreateContext(Context **context) {
    Context *made = new (std::nothrow) UNCANNY_ATB_DETAIL::LibraryContext;
    Status status = uncannyAtbAddContext(made, context);
    if (status == NO_ERROR && context) {
        *context = made;
    } else {
        delete made;
    }
    return status;
}

inline Status DestroyContext(Context *context) {
    Status status = uncannyAtbCheckContext("DestroyContext", context);
    if (status == NO_ERROR) {
        delete context;
    }
    return status;
}

} // namespace atb

#endif
