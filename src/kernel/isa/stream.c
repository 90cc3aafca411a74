#include "kernel/stream.h"

#include <string.h>

#include "cpu/vec/vec.h"

enum { LINE = 64 };

/* Only whole lines stream: part of one would cost a trip to memory. */
static void copy(char *to, const char *from, size_t bytes) {
    size_t done = -(uintptr_t)to % LINE;
    done = done < bytes ? done : bytes;
    memcpy(to, from, done);
    for (size_t end = bytes - (bytes - done) % LINE; done < end; done += sizeof(vu32)) {
        vu32 bits;
        memcpy(&bits, from + done, sizeof bits);
        vec_stream32(to + done, bits);
    }
    memcpy(to + done, from + done, bytes - done);
}

static void fence(void) {
    vec_stream_fence();
}

const struct unc_streamer UNC_ISA_NAME(unc_streamer) = {copy, fence};
