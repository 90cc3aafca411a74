/* The mask register, and the addresses of lanes. */
#include "kernel/vector/walk.h"

#include <string.h>

static uint64_t low_bits(int64_t count) {
    return count <= 0 ? 0 : count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

void unc_set_mask(const struct unc_instruction *instruction, int width) {
    const struct uncannyLanes *lanes = instruction->lanes;
    struct unc_vector_state *state = &instruction->unit->vector;
    uint64_t low = lanes->mask[0];
    uint64_t high = lanes->mask[1];
    if (lanes->form == UNCANNY_LANES_FIRST && !state->counts) {
        /* The manual starts at 1, but vllm-ascend copies an empty tail with a mask of 0. */
        int64_t count =
            unc_within_rule(UNC_RULE_MASK, instruction, "the mask", (int64_t)low, 0, width);
        low = low_bits(count);
        high = low_bits(count - 64);
    }
    state->masked_off[0] = ~low;
    state->masked_off[1] = ~high;
}

void unc_find_walk(const struct unc_instruction *instruction, int width, int64_t most_repeats,
                   struct unc_walk *walk) {
    const struct uncannyLanes *lanes = instruction->lanes;
    const struct unc_vector_state *state = &instruction->unit->vector;
    if (lanes->form == UNCANNY_LANES_FIRST || lanes->form == UNCANNY_LANES_BITS) {
        unc_set_mask(instruction, width);
    }
    if (lanes->form == UNCANNY_LANES_COUNT || state->counts) {
        bool given = lanes->form == UNCANNY_LANES_COUNT;
        int64_t count = (int64_t)(given ? lanes->mask[0] : ~state->masked_off[0]);
        const char *name = given ? "the count" : "the count in the mask register";
        *walk = unc_walk_counting(
            unc_within_rule(UNC_RULE_BOUNDS, instruction, name, count, 0, UNC_MOST_ELEMENTS),
            width);
        return;
    }

    uint64_t low = ~state->masked_off[0] & low_bits(width);
    uint64_t high = ~state->masked_off[1] & low_bits(width - 64);
    int used = high ? 128 - __builtin_clzll(high) : low ? 64 - __builtin_clzll(low) : 0;
    int64_t repeats = unc_repeat_count(instruction, most_repeats);
    *walk = (struct unc_walk){.repeats = used ? repeats : 0,
                              .width = width,
                              .lanes = used,
                              .last = used,
                              .holes = low != low_bits(used) || high != low_bits(used - 64),
                              .mask = {low, high}};
}

static int bytes_of(const struct unc_track *track, int lanes) {
    return (lanes * track->bits + 7) / 8;
}

static void locate(const struct unc_instruction *instruction, int index, const char *name,
                   const struct unc_walk *walk, struct unc_track *track) {
    int64_t last = (walk->repeats - 1) * track->repeat_stride;
    track->extent = last + unc_reach(bytes_of(track, walk->last), track->block_stride);
    if (walk->last < walk->lanes) {
        int64_t before = last - track->repeat_stride +
                         unc_reach(bytes_of(track, walk->lanes), track->block_stride);
        track->extent = before > track->extent ? before : track->extent;
    }
    track->data = unc_tensor(instruction, index, name, track->extent);
}

static int64_t stride_bytes(const struct unc_instruction *instruction, const char *kind,
                            const char *name, int64_t blocks, int most) {
    if (blocks < 0 || blocks > most) {
        unc_fault_as(UNC_RULE_STRIDE, instruction->call,
                     "the %s stride of %s is %lld, and must be from 0 to %d", kind, name,
                     (long long)blocks, most);
    }
    return blocks * UNC_DATA_BLOCK;
}

void unc_find_track(const struct unc_instruction *instruction, int index, const char *name,
                    const struct unc_walk *walk, struct unc_stride_limits limits,
                    struct unc_track *track) {
    const struct uncannyOperand *operand = &instruction->operands[index];
    track->bits = unc_type_bits(operand->type);
    if (instruction->lanes->form == UNCANNY_LANES_COUNT) {
        track->block_stride = UNC_DATA_BLOCK;
        track->repeat_stride = bytes_of(track, walk->width);
    } else {
        track->block_stride =
            stride_bytes(instruction, "block", name, operand->blockStride, limits.block);
        track->repeat_stride =
            stride_bytes(instruction, "repeat", name, operand->repeatStride, limits.repeat);
    }
    locate(instruction, index, name, walk, track);
}

void unc_find_bits(const struct unc_instruction *instruction, int index, const char *name,
                   const struct unc_walk *walk, bool reused, struct unc_track *track) {
    *track = (struct unc_track){
        .bits = 1, .block_stride = UNC_DATA_BLOCK, .repeat_stride = reused ? 0 : walk->width / 8};
    locate(instruction, index, name, walk, track);
}

static void copy_block(char *to, const char *from, int bytes) {
    if (bytes >= UNC_DATA_BLOCK) {
        memcpy(to, from, UNC_DATA_BLOCK);
    } else {
        memcpy(to, from, (size_t)bytes);
    }
}

void unc_track_read(const struct unc_walk *walk, const struct unc_track *track, int64_t repeat,
                    char *to) {
    const char *start = track->data + repeat * track->repeat_stride;
    int bytes = bytes_of(track, unc_lanes_in(walk, repeat));
    for (int done = 0; done < bytes; done += UNC_DATA_BLOCK) {
        copy_block(to + done, start + done / UNC_DATA_BLOCK * track->block_stride, bytes - done);
    }
}

static void write_lane(const struct unc_track *track, char *start, const char *from, int lane) {
    int offset = lane * track->bits / 8;
    char *to = start + offset / UNC_DATA_BLOCK * track->block_stride + offset % UNC_DATA_BLOCK;
    if (track->bits == 32) {
        memcpy(to, from + offset, 4);
    } else if (track->bits >= 8) {
        memcpy(to, from + offset, (size_t)track->bits / 8);
    } else {
        int field = ((1 << track->bits) - 1) << (lane * track->bits % 8);
        *to = (char)((*to & ~field) | (from[offset] & field));
    }
}

void unc_track_write(const struct unc_walk *walk, const struct unc_track *track, int64_t repeat,
                     const char *from) {
    char *start = track->data + repeat * track->repeat_stride;
    int lanes = unc_lanes_in(walk, repeat);
    if (walk->holes || lanes * track->bits % 8 != 0) {
        const struct unc_track copy = *track;
        for (int first = 0; first < lanes; first += 64) {
            uint64_t word = walk->holes ? walk->mask[first / 64] : low_bits(lanes - first);
            for (; word != 0; word &= word - 1) {
                write_lane(&copy, start, from, first + __builtin_ctzll(word));
            }
        }
        return;
    }
    int bytes = bytes_of(track, lanes);
    for (int done = 0; done < bytes; done += UNC_DATA_BLOCK) {
        copy_block(start + done / UNC_DATA_BLOCK * track->block_stride, from + done, bytes - done);
    }
}
