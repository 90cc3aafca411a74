// All that touches Gloo. No exception leaves this file.
#include <atomic>
#include <cstring>

#include <gloo/allgather.h>
#include <gloo/allreduce.h>
#include <gloo/broadcast.h>
#include <gloo/reduce.h>
#include <gloo/transport/context.h>
#include <gloo/transport/tcp/device.h>

extern "C" {
#include "comm/combine.h"
#include "comm/mesh.h"
}

namespace {

namespace transport = gloo::transport;
using std::chrono::milliseconds;

// Gloo's links, behind buffers whose waits can be interrupted. Gloo itself does not wake a wait
// whose bytes were under way when the other end died.
struct Links final : transport::Context {
    explicit Links(const std::shared_ptr<transport::Context> &tcp)
        : Context(tcp->rank, tcp->size), tcp(tcp) {}

    std::unique_ptr<transport::Pair> &getPair(int peer) override { return tcp->getPair(peer); }
    std::unique_ptr<transport::Pair> &createPair(int peer) override {
        return tcp->createPair(peer);
    }
    std::unique_ptr<transport::UnboundBuffer> createUnboundBuffer(void *data,
                                                                  size_t bytes) override;

    // Null when the wait is over.
    void waitOn(transport::UnboundBuffer *buffer) {
        const std::lock_guard<std::mutex> held(lock);
        awaited = buffer;
        wakeIfInterrupted();
    }
    void wakeIfInterrupted() {
        if (interrupted && awaited) {
            awaited->abortWaitRecv();
            awaited->abortWaitSend();
        }
    }

    std::shared_ptr<transport::Context> tcp;
    int suspect = 0;
    bool timedOut = false;
    std::atomic<uint64_t> progress{0}; // pairs with nothing
    std::mutex lock;                   // guards the rest
    transport::UnboundBuffer *awaited = nullptr;
    bool interrupted = false;
};

class Buffer final : public transport::UnboundBuffer {
public:
    Buffer(Links &links, void *data, size_t bytes)
        : UnboundBuffer(data, bytes), links(links),
          inner(links.tcp->createUnboundBuffer(data, bytes)) {}
    ~Buffer() override { links.waitOn(nullptr); }

    void send(int peer, uint64_t slot, size_t offset, size_t bytes) override {
        links.suspect = target = peer;
        inner->send(peer, slot, offset, bytes);
    }
    void recv(int peer, uint64_t slot, size_t offset, size_t bytes) override {
        links.suspect = source = peer;
        inner->recv(peer, slot, offset, bytes);
    }
    void recv(std::vector<int> peers, uint64_t slot, size_t offset, size_t bytes) override {
        inner->recv(std::move(peers), slot, offset, bytes);
    }
    bool waitSend(int *peer, milliseconds timeout) override { return wait(true, peer, timeout); }
    bool waitRecv(int *peer, milliseconds timeout) override { return wait(false, peer, timeout); }
    void abortWaitSend() override { inner->abortWaitSend(); }
    void abortWaitRecv() override { inner->abortWaitRecv(); }

private:
    // Gloo's algorithms take no notice of an aborted wait, so it becomes an exception.
    bool wait(bool sends, int *peer, milliseconds timeout) {
        links.suspect = sends ? target : source;
        links.waitOn(inner.get());
        int64_t start = unc_library->now();
        try {
            if (!(sends ? inner->waitSend(peer, timeout) : inner->waitRecv(peer, timeout))) {
                throw std::runtime_error("the transfer stood still");
            }
        } catch (...) {
            links.timedOut = unc_library->now() - start >= timeout.count() * UNC_MILLISECOND;
            throw;
        }
        links.waitOn(nullptr);
        links.progress++;
        return true;
    }

    Links &links;
    std::unique_ptr<transport::UnboundBuffer> inner;
    int source = 0, target = 0;
};

std::unique_ptr<transport::UnboundBuffer> Links::createUnboundBuffer(void *data, size_t bytes) {
    return std::make_unique<Buffer>(*this, data, bytes);
}

struct Ranks final : gloo::Context {
    explicit Ranks(const std::shared_ptr<Links> &links) : Context(links->rank, links->size) {
        transportContext_ = links;
    }
};

// Gloo learns the size of an element from a type.
template <class Use> void withTypeOfSize(size_t size, Use use) {
    if (size == sizeof(uint8_t)) {
        use(uint8_t{});
    } else if (size == sizeof(uint16_t)) {
        use(uint16_t{});
    } else if (size == sizeof(uint32_t)) {
        use(uint32_t{});
    } else {
        use(uint64_t{});
    }
}

template <class Options> void setUpReduction(Options &options, const unc_collective &work) {
    const unc_signature &is = work.is;
    withTypeOfSize(unc_wire_size(is.type), [&](auto element) {
        options.setOutput(reinterpret_cast<decltype(element) *>(work.receive), is.count);
        if (work.send != work.receive) {
            options.setInput(reinterpret_cast<decltype(element) *>(work.send), is.count);
        }
    });
    options.setReduceFunction([&is](void *out, const void *a, const void *b, size_t count) {
        const void *inputs[] = {a, b};
        unc_combine(&is, out, inputs, 2, count);
    });
}

void runAlgorithm(const std::shared_ptr<gloo::Context> &ranks, const unc_collective &work) {
    size_t bytes = work.is.count * unc_wire_size(work.is.type);
    if (work.is.kind == UNC_ALL_REDUCE) {
        gloo::AllreduceOptions options(ranks);
        setUpReduction(options, work);
        gloo::allreduce(options);
    } else if (work.is.kind == UNC_REDUCE) {
        gloo::ReduceOptions options(ranks);
        setUpReduction(options, work);
        options.setRoot(static_cast<int>(work.is.other));
        gloo::reduce(options);
    } else if (work.is.kind == UNC_ALL_GATHER) {
        gloo::AllgatherOptions options(ranks);
        options.setOutput(work.receive, bytes * ranks->size);
        gloo::allgather(options);
    } else {
        gloo::BroadcastOptions options(ranks);
        options.setOutput(work.receive, bytes);
        options.setRoot(static_cast<int>(work.is.other));
        gloo::broadcast(options);
    }
}

// Without the place in Gloo's source that it starts with.
const char *causeOf(const std::exception &error) {
    const char *end = error.what()[0] == '[' ? std::strstr(error.what(), "] ") : nullptr;
    return end ? end + 2 : error.what();
}

template <class Work> unc_status guarded(const Links &links, Work work) {
    try {
        work();
        return UNC_OK;
    } catch (const std::exception &error) {
        return unc_comm_fail(links.timedOut ? UNC_TIMEOUT : UNC_COMM,
                             "the link from rank %d to rank %d failed: %.200s", links.rank,
                             links.suspect, causeOf(error));
    }
}

} // namespace

struct unc_mesh {
    std::shared_ptr<Links> links;
    std::shared_ptr<gloo::Context> ranks;
};

unc_status unc_mesh_open(unc_mesh **mesh, int rank, int size, const char *host, int64_t patience) {
    enum { TIMEOUTS_TO_CONNECT = 5 }; // as Gloo counts
    try {
        transport::tcp::attr where{};
        where.hostname = host;
        auto links = std::make_shared<Links>(CreateDevice(where)->createContext(rank, size));
        links->tcp->setTimeout(milliseconds(patience / UNC_MILLISECOND / TIMEOUTS_TO_CONNECT + 1));
        for (int peer = 0; peer < size; peer++) {
            if (peer != rank) {
                links->createPair(peer);
            }
        }
        *mesh = new unc_mesh{links, std::make_shared<Ranks>(links)};
        return UNC_OK;
    } catch (const std::exception &error) {
        return unc_comm_fail(UNC_COMM, "rank %d cannot open its ports on %s: %.200s", rank, host,
                             causeOf(error));
    }
}

void unc_mesh_close(unc_mesh *mesh) {
    delete mesh;
}

size_t unc_mesh_address(unc_mesh *mesh, int peer, char *address) {
    static_assert(transport::Address::kMaxByteSize <= 192);
    const std::vector<char> bytes = mesh->links->getPair(peer)->address().bytes();
    std::memcpy(address, bytes.data(), bytes.size());
    return bytes.size();
}

unc_status unc_mesh_connect(unc_mesh *mesh, int peer, const char *address, size_t bytes) {
    Links &links = *mesh->links;
    links.suspect = peer;
    return guarded(links, [&] { links.getPair(peer)->connect({address, address + bytes}); });
}

void unc_mesh_set_timeout(unc_mesh *mesh, int64_t timeout) {
    mesh->ranks->setTimeout(milliseconds(timeout / UNC_MILLISECOND));
}

unc_status unc_mesh_deliver(unc_mesh *mesh, const unc_parcel *parcels, int count) {
    enum { SLOT = 0 }; // those of Gloo's algorithms start at 2^56
    return guarded(*mesh->links, [&] {
        std::vector<std::unique_ptr<transport::UnboundBuffer>> buffers(count);
        for (int i = 0; i < count; i++) {
            const unc_parcel &parcel = parcels[i];
            buffers[i] = mesh->links->createUnboundBuffer(parcel.data, parcel.bytes);
            parcel.sends ? buffers[i]->send(parcel.peer, SLOT)
                         : buffers[i]->recv(parcel.peer, SLOT);
        }
        const milliseconds timeout = mesh->ranks->getTimeout();
        for (int i = 0; i < count; i++) {
            parcels[i].sends ? buffers[i]->waitSend(timeout) : buffers[i]->waitRecv(timeout);
        }
    });
}

unc_status unc_mesh_run(unc_mesh *mesh, const unc_collective *collective) {
    return guarded(*mesh->links, [&] { runAlgorithm(mesh->ranks, *collective); });
}

int unc_mesh_suspect(const unc_mesh *mesh) {
    return mesh->links->suspect;
}

uint64_t unc_mesh_progress(const unc_mesh *mesh) {
    return mesh->links->progress;
}

void unc_mesh_interrupt(unc_mesh *mesh) {
    const std::lock_guard<std::mutex> held(mesh->links->lock);
    mesh->links->interrupted = true;
    mesh->links->wakeIfInterrupted();
}
