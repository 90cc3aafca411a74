/* What a launch is rewritten to. `kernel<<<blocks, l2ctrl, stream>>>(arguments)` becomes
 *     UNCANNY_LAUNCH(kernel)(blocks, l2ctrl, stream)(arguments)
 * The arguments are converted and copied before the launch returns, since the kernel runs later. */
#ifndef UNCANNY_ASCENDC_LAUNCH_H
#define UNCANNY_ASCENDC_LAUNCH_H

#include <type_traits>

#include "call.h"
#include "qualifiers.h"

namespace uncanny {

struct Launch {
    Call call;
    int64_t blocks;
    void *stream;

    template <typename Body> int submit(uncannyLaunchForm form, const Body &body) const {
        static_assert(std::is_trivially_copyable_v<Body>,
                      "a kernel's arguments must be pointers, numbers or plain structs");
        static_assert(alignof(Body) <= 64, "a kernel's argument is aligned to over 64 bytes");
        auto run = [](const void *copy) { (*static_cast<const Body *>(copy))(); };
        return uncannyKernelLaunch(&call, form, blocks, stream, run, &body, sizeof body);
    }
};

/* Gives the argument as the kernel sees it: a workspace starts after the library's part. */
template <bool IsWorkspace, typename T> T enter(T argument, const Call &call) {
    if constexpr (std::is_pointer_v<T>) {
        intptr_t address = uncannyGlobalEnter(&call, reinterpret_cast<intptr_t>(argument));
        if constexpr (IsWorkspace) {
            uncannyKernelSet(&call, UNCANNY_WORKSPACE, address);
            address += address ? UNCANNY_SYSTEM_WORKSPACE : 0;
        }
        return reinterpret_cast<T>(address);
    } else {
        return argument;
    }
}

/* Converts as a generated launcher does: any pointer serves for another, and a struct may be
 * given by its address on the host. */
template <typename To, typename From> To loosely(From from) {
    if constexpr (std::is_pointer_v<From> && std::is_pointer_v<To>) {
        return reinterpret_cast<To>(reinterpret_cast<uintptr_t>(from));
    } else if constexpr (std::is_pointer_v<From> && std::is_class_v<To>) {
        return *static_cast<const To *>(from);
    } else {
        return static_cast<To>(from);
    }
}

template <size_t... I> struct Indices {};
template <size_t N, size_t... I> struct CountTo : CountTo<N - 1, N - 1, I...> {};
template <size_t... I> struct CountTo<0, I...> : Indices<I...> {};

/* `Workspace` counts from the last argument, which is 1; 0 means that there is none. */
template <size_t Workspace, typename Kernel, size_t... I, typename... A>
int start(const Launch &launch, uncannyLaunchForm form, Kernel kernel, Indices<I...>,
          A... arguments) {
    return launch.submit(form, [kernel, arguments...] {
        kernel(enter<I + Workspace == sizeof...(A)>(arguments, Call("launch"))...);
    });
}

/* The launch of one known function, whose parameters convert the arguments as a call would. */
template <size_t Workspace, typename... P> struct TypedLaunch {
    Launch launch;
    void (*kernel)(P...);

    void operator()(P... arguments) const { as(UNCANNY_LAUNCH_CHEVRONS, arguments...); }
    template <typename... A> uint32_t checked(A... arguments) const {
        return static_cast<uint32_t>(as(UNCANNY_LAUNCH_CHECKED, arguments...));
    }
    template <typename... A> int as(uncannyLaunchForm form, A... arguments) const {
        static_assert(sizeof...(A) == sizeof...(P), "the kernel takes another number of arguments");
        return start<Workspace>(launch, form, kernel, CountTo<sizeof...(P)>(),
                                loosely<std::decay_t<P>>(arguments)...);
    }
};

/* The launch of a template or of an overloaded name, which the arguments' types resolve. */
template <size_t Workspace, typename Caller> struct DeducedLaunch {
    Launch launch;
    Caller caller;

    template <typename... A> void operator()(A... arguments) const {
        as(UNCANNY_LAUNCH_CHEVRONS, arguments...);
    }
    template <typename... A> uint32_t checked(A... arguments) const {
        return static_cast<uint32_t>(as(UNCANNY_LAUNCH_CHECKED, arguments...));
    }
    template <typename... A> int as(uncannyLaunchForm form, A... arguments) const {
        return start<Workspace>(launch, form, caller, CountTo<sizeof...(A)>(), arguments...);
    }
};

/* Accepts a name only if it means exactly one function. */
template <size_t Workspace> struct Typing {
    Launch launch;
    template <typename... P> TypedLaunch<Workspace, P...> operator()(void (*kernel)(P...)) const {
        return {launch, kernel};
    }
};

template <size_t Workspace, typename Probe, typename Caller> struct Launcher {
    Call call;
    Probe probe;
    Caller caller;

    auto operator()(int64_t blocks, const void * = nullptr, void *stream = nullptr) const {
        Launch launch{call, blocks, stream};
        if constexpr (std::is_invocable_v<Probe, Typing<Workspace>>) {
            return probe(Typing<Workspace>{launch});
        } else {
            return DeducedLaunch<Workspace, Caller>{launch, caller};
        }
    }
};

template <size_t Workspace, typename Probe, typename Caller>
Launcher<Workspace, Probe, Caller> launcher(const Call &call, Probe probe, Caller caller) {
    return {call, probe, caller};
}

/* The build says whether a kernel's last arguments are a workspace and its tiling. */
#if defined(HAVE_WORKSPACE) && defined(HAVE_TILING)
constexpr size_t workspaceArgument = 2;
#elif defined(HAVE_WORKSPACE)
constexpr size_t workspaceArgument = 1;
#else
constexpr size_t workspaceArgument = 0;
#endif

} // namespace uncanny

#define UNCANNY_LAUNCH(...)                                                                        \
    ::uncanny::launcher<::uncanny::workspaceArgument>(                                             \
        ::uncanny::Call(#__VA_ARGS__),                                                             \
        [&](auto uncannyTyping) -> decltype(uncannyTyping(__VA_ARGS__)) {                          \
            return uncannyTyping(__VA_ARGS__);                                                     \
        },                                                                                         \
        [&](auto... uncannyArguments) -> void { __VA_ARGS__(uncannyArguments...); })

#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif

#endif
