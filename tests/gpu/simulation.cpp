// A thread gets a fibre of its own only when it waits, so kernels with no barrier run as plain
// loops.
#include "gpu/simulation.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>

extern "C" {
#include "pool/fibre.h"
}

uint3 threadIdx, blockIdx;
dim3 blockDim;

namespace simulation {
namespace {

constexpr unsigned warp = 32, most_threads = 1024;
constexpr size_t stack_bytes = 64 * 1024;

enum State { fresh, at_shuffle, at_barrier, ended };

struct Thread {
    State state;
    int line;
    unc_fibre *fibre;
    double offered[2]; // by turns, as a neighbour may read one while this thread offers the next
    unsigned shuffles;
};

std::mutex lock; // guards all of these, and the kernels' shared memory
Thread threads[most_threads];
unc_fibre fibres[most_threads], *idle[most_threads];
unsigned fibres_made, idle_count;
void (*kernel)(const void *closure);
const void *kernel_closure;

// Runs the current thread, and then its warp's next ones for as long as they have not begun.
void serve(void *own) {
    auto *fibre = static_cast<unc_fibre *>(own);
    for (;;) {
        threads[threadIdx.x].fibre = fibre;
        kernel(kernel_closure);
        threads[threadIdx.x].state = ended;
        if ((threadIdx.x + 1) % warp != 0 && threads[threadIdx.x + 1].state == fresh) {
            threadIdx.x++;
        } else {
            idle[idle_count++] = fibre;
            unc_fibre_yield(fibre);
        }
    }
}

unc_fibre *free_fibre() {
    if (idle_count > 0) {
        return idle[--idle_count];
    }
    unc_fibre *fibre = &fibres[fibres_made++];
    if (!unc_fibre_make(fibre, stack_bytes, serve, fibre)) {
        std::abort();
    }
    return fibre;
}

void wait(State state, int line) {
    Thread &thread = threads[threadIdx.x];
    thread.state = state;
    thread.line = line;
    unc_fibre_yield(thread.fibre);
}

bool agree(unsigned first, unsigned count) {
    const Thread &model = threads[first];
    for (unsigned i = first; i < first + count; i++) {
        if (threads[i].state != model.state ||
            (model.state != ended && threads[i].line != model.line)) {
            std::fprintf(stderr,
                         "simulation: in block %u, threads %u and %u diverge at a barrier or a "
                         "shuffle (lines %d and %d; 0 is none)\n",
                         blockIdx.x, first, i, model.line, threads[i].line);
            return false;
        }
    }
    return true;
}

bool run_warp(unsigned first) {
    do {
        for (unsigned i = first; i < first + warp; i++) {
            if (threads[i].state != ended) {
                threadIdx.x = i;
                unc_fibre_resume(threads[i].state == fresh ? free_fibre() : threads[i].fibre);
                i = threadIdx.x;
            }
        }
        if (!agree(first, warp)) {
            return false;
        }
    } while (threads[first].state == at_shuffle);
    return true;
}

bool run_block() {
    std::fill_n(threads, blockDim.x, Thread{});
    do {
        for (unsigned first = 0; first < blockDim.x; first += warp) {
            if (!run_warp(first)) {
                return false;
            }
        }
        if (!agree(0, blockDim.x)) {
            return false;
        }
    } while (threads[0].state == at_barrier);
    return true;
}

} // namespace

void barrier(int line) {
    wait(at_barrier, line);
}

double shuffle(unsigned mask, double value, int distance, int line) {
    if (mask != ~0U || distance < 0 || distance >= static_cast<int>(warp)) {
        std::abort(); // only whole warps are simulated
    }
    unsigned turn = threads[threadIdx.x].shuffles++ % 2;
    threads[threadIdx.x].offered[turn] = value;
    wait(at_shuffle, line);
    return threads[threadIdx.x ^ distance].offered[turn];
}

cudaError_t run(dim3 grid, dim3 block, void (*thread)(const void *closure), const void *closure) {
    bool flat = grid.y * grid.z * block.y * block.z == 1 && block.x % warp == 0;
    if (!flat || grid.x < 1 || grid.x > INT32_MAX || block.x < 1 || block.x > most_threads) {
        return cudaErrorInvalidConfiguration;
    }
    const std::lock_guard<std::mutex> held(lock);
    kernel = thread;
    kernel_closure = closure;
    blockDim = block;
    for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++) {
        if (!run_block()) {
            while (fibres_made > 0) { // some are left in the middle of the kernel
                unc_fibre_free(&fibres[--fibres_made]);
            }
            idle_count = 0;
            return cudaErrorLaunchFailure;
        }
    }
    return cudaSuccess;
}

} // namespace simulation
