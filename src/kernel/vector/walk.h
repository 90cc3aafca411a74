/* Where the lanes of an instruction lie. A repeat is up to 8 blocks of 32 bytes in each operand.
 * Only the lanes that take part count toward an operand's extent, and only they are written. */
#ifndef UNC_KERNEL_VECTOR_WALK_H
#define UNC_KERNEL_VECTOR_WALK_H

#include "kernel/vector/instruction.h"

enum { UNC_REPEAT_BYTES = 256 };

/* Lanes in a repeat whose widest operand has this type. */
static inline int unc_width_of(int type) {
    int bits = unc_type_bits(type);
    return 8 * UNC_REPEAT_BYTES >> __builtin_ctz((unsigned)(bits < 8 ? 8 : bits));
}

struct unc_walk {
    int64_t repeats; /* 0 where no lane takes part */
    int width;       /* lanes in a repeat */
    int lanes, last; /* one past the highest lane that takes part, and that in the last repeat */
    bool holes;      /* whether `mask` leaves out a lane below that */
    uint64_t mask[2];
};

/* An operand along a walk. */
struct unc_track {
    char *data;
    int bits;                            /* of an element */
    int64_t block_stride, repeat_stride; /* in bytes */
    int64_t extent;                      /* bytes from `data` to the end of the furthest lane */
};

struct unc_stride_limits {
    int block, repeat;
};

/* Writes a mask argument to the mask register, as the chip does. */
void unc_set_mask(const struct unc_instruction *instruction, int width);

void unc_find_walk(const struct unc_instruction *instruction, int width, int64_t most_repeats,
                   struct unc_walk *walk);

/* The walk over `count` consecutive elements. */
static inline struct unc_walk unc_walk_counting(int64_t count, int width) {
    return (struct unc_walk){.repeats = (count + width - 1) >> __builtin_ctz((unsigned)width),
                             .width = width,
                             .lanes = count < width ? (int)count : width,
                             .last = (int)((count - 1) & (width - 1)) + 1};
}

/* Checks operand `index` along a walk that has repeats. */
void unc_find_track(const struct unc_instruction *instruction, int index, const char *name,
                    const struct unc_walk *walk, struct unc_stride_limits limits,
                    struct unc_track *track);

/* Likewise for a tensor of bits, which has no gaps; every repeat reads the same if `reused`. */
void unc_find_bits(const struct unc_instruction *instruction, int index, const char *name,
                   const struct unc_walk *walk, bool reused, struct unc_track *track);

/* How far a repeat's first `bytes` reach, where its blocks start `block_stride` bytes apart. */
static inline int64_t unc_reach(int64_t bytes, int64_t block_stride) {
    int64_t blocks = (bytes - 1) / UNC_DATA_BLOCK;
    if (block_stride == 0) {
        return blocks ? UNC_DATA_BLOCK : bytes;
    }
    return blocks * (block_stride - UNC_DATA_BLOCK) + bytes;
}

static inline int unc_lanes_in(const struct unc_walk *walk, int64_t repeat) {
    return repeat == walk->repeats - 1 ? walk->last : walk->lanes;
}

/* For a lane below unc_lanes_in. */
static inline bool unc_takes_part(const struct unc_walk *walk, int lane) {
    return !walk->holes || (walk->mask[lane / 64] >> lane % 64 & 1);
}

/* Whether the lanes of each repeat are consecutive in memory; and whether those of all are. */
static inline bool unc_packs_repeats(const struct unc_walk *walk, const struct unc_track *track) {
    return track->block_stride == UNC_DATA_BLOCK || walk->lanes * track->bits <= 8 * UNC_DATA_BLOCK;
}

static inline bool unc_packs_all(const struct unc_walk *walk, const struct unc_track *track) {
    return unc_packs_repeats(walk, track) &&
           (walk->repeats == 1 ||
            (walk->lanes == walk->width && 8 * track->repeat_stride == walk->width * track->bits));
}

/* Copies a repeat's lanes into consecutive memory, holes included; and those that take part back.
 */
void unc_track_read(const struct unc_walk *walk, const struct unc_track *track, int64_t repeat,
                    char *to);
void unc_track_write(const struct unc_walk *walk, const struct unc_track *track, int64_t repeat,
                     const char *from);

#endif
