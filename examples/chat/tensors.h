// Tensors on the device, and how they travel to and from ranks.py. Standard input is a socket to
// it, on which an array is its aclDataType, number of axes and two extents, as int64, then its
// bytes.
#ifndef EXAMPLES_CHAT_TENSORS_H
#define EXAMPLES_CHAT_TENSORS_H

#include <unistd.h>

#include <atb/atb_infer.h>

#include "../common.h"

namespace chat {

inline void receiveBytes(void *bytes, size_t count) {
    if (std::fread(bytes, 1, count, stdin) != count) {
        std::exit(EXIT_FAILURE); // the front end is gone
    }
}

inline void sendBytes(const void *bytes, size_t count) {
    static FILE *const socket = fdopen(dup(STDIN_FILENO), "w");
    const int64_t length = static_cast<int64_t>(count);
    std::fwrite(&length, sizeof length, 1, socket);
    std::fwrite(bytes, 1, count, socket);
    CHECK(std::fflush(socket));
}

// Waits for the next array, and is false once the front end has closed the socket.
inline bool moreToReceive() {
    return std::ungetc(std::getc(stdin), stdin) != EOF;
}

// An ATB tensor that owns its device memory, which only ever grows.
class Tensor : public atb::Tensor {
public:
    Tensor() = default;
    Tensor(const Tensor &) = delete;
    ~Tensor() { release(); }

    int64_t extent(int axis) const { return desc.shape.dims[axis]; }

    // The values are lost.
    void resize(aclDataType type, const atb::Dims &shape) {
        desc = {type, ACL_FORMAT_ND, shape};
        dataSize = atb::Utils::GetTensorSize(desc);
        if (dataSize > capacity_) {
            release();
            CHECK(aclrtMalloc(&deviceData, dataSize, ACL_MEM_MALLOC_HUGE_FIRST));
            capacity_ = dataSize;
        }
    }

    // Gives the host's copy of the bytes.
    std::vector<char> receive() {
        int64_t header[4];
        receiveBytes(header, sizeof header);
        resize(static_cast<aclDataType>(header[0]),
               {{header[2], header[3]}, static_cast<uint64_t>(header[1])});
        std::vector<char> bytes(dataSize);
        receiveBytes(bytes.data(), dataSize);
        example::upload(deviceData, bytes);
        return bytes;
    }

    void send() const { sendBytes(example::download<char>(deviceData, dataSize).data(), dataSize); }

private:
    void release() {
        if (deviceData) {
            CHECK(aclrtSynchronizeDevice()); // queued work may still use the memory
            CHECK(aclrtFree(deviceData));
        }
    }

    uint64_t capacity_ = 0;
};

} // namespace chat

#endif
