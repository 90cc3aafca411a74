#include "cpu/map/box.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"

/* How far ahead of its loads a kernel prefetches. On Zen 4, SwiGLU beyond the cache took a third
 * longer at 1 KiB, and half as long again with no prefetching. */
enum { PREFETCH_BYTES = 4096 };

/* Fewer turns than this are not worth an inner loop. */
enum { SHORT_LOOP = 8 };

/* Counts through the first `axes` of a box, the last of them fastest; false once it wraps round. */
static bool count_on(int axes, const int64_t *extent, int64_t *index) {
    for (int axis = axes - 1; axis >= 0; axis--) {
        if (++index[axis] < extent[axis]) {
            return true;
        }
        index[axis] = 0;
    }
    return false;
}

static int64_t offset_of(int axes, const int64_t *index, const int64_t *stride) {
    int64_t offset = 0;
    for (int axis = 0; axis < axes; axis++) {
        offset += index[axis] * stride[axis];
    }
    return offset;
}

/* A copy between two layouts of a box. Its elements are runs of bytes that are consecutive in both,
 * and it has no axes if that is the whole box. */
struct move {
    int rank;
    int64_t size;
    int64_t extent[UNC_MAX_RANK], to_stride[UNC_MAX_RANK], from_stride[UNC_MAX_RANK];
};

static void append_axis(struct move *move, int64_t extent, int64_t to_stride, int64_t from_stride) {
    int last = move->rank - 1;
    if (last >= 0 && move->to_stride[last] == extent * to_stride &&
        move->from_stride[last] == extent * from_stride) {
        extent *= move->extent[last];
    } else {
        last = move->rank++;
    }
    move->extent[last] = extent;
    move->to_stride[last] = to_stride;
    move->from_stride[last] = from_stride;
}

static struct move move_of(const struct unc_box *box, int64_t size, const int64_t *to_stride,
                           const int64_t *from_stride) {
    struct move move = {.size = size};
    for (int axis = 0; axis < box->rank; axis++) {
        if (box->extent[axis] > 1) {
            append_axis(&move, box->extent[axis], to_stride[axis], from_stride[axis]);
        }
    }
    int last = move.rank - 1;
    if (last >= 0 && move.to_stride[last] == size && move.from_stride[last] == size) {
        move.size *= move.extent[last];
        move.rank--;
    }
    return move;
}

/* Takes an axis out of the move's own counting. */
static int64_t take_axis(struct move *move, int axis) {
    int64_t extent = move->extent[axis];
    move->extent[axis] = 1;
    return extent;
}

static inline void copy_elements(size_t size, const struct unc_map_rows *rows) {
    const struct unc_map_rows own = *rows;
    for (int64_t row = 0; row < own.rows; row++) {
        memcpy(own.to + row * own.to_stride, own.from + row * own.from_stride, size);
    }
}

static void copy_rows(const struct unc_map_movement *movement, const struct unc_map_rows *rows,
                      bool stream) {
    switch (rows->columns) {
    case 1:
        copy_elements(1, rows);
        break;
    case 2:
        copy_elements(2, rows);
        break;
    case 4:
        copy_elements(4, rows);
        break;
    case 8:
        copy_elements(8, rows);
        break;
    default:
        movement->copy(rows, stream);
    }
}

/* For a move that repeats each element of `from` along a consecutive row of `to`. */
static void run_spread(const struct unc_map_movement *movement, struct move move,
                       struct unc_map_rows rows) {
    int last = move.rank - 1;
    rows.columns = take_axis(&move, last) * move.size;
    rows.rows = 1;
    if (last > 0) {
        rows.rows = take_axis(&move, last - 1);
        rows.to_stride = move.to_stride[last - 1];
        rows.from_stride = move.from_stride[last - 1];
    }
    int64_t index[UNC_MAX_RANK] = {0};
    do {
        struct unc_map_rows here = rows;
        here.to += offset_of(move.rank, index, move.to_stride);
        here.from += offset_of(move.rank, index, move.from_stride);
        movement->spread(&here, move.size);
    } while (count_on(move.rank, move.extent, index));
}

/* The rows says where from, where to, and what to prefetch. */
static void run_move(const struct unc_map_movement *movement, struct move move,
                     struct unc_map_rows rows, bool stream) {
    int last = move.rank - 1;
    int consecutive = -1;
    int nearest = last; /* of the axes worth a loop, the one that stays closest in `from` */
    const bool by_lines = move.size >= UNC_MAP_LINE; /* which may as well be written in order */
    for (int axis = 0; axis < last; axis++) {
        consecutive = move.from_stride[axis] == move.size ? axis : consecutive;
        bool closer = llabs(move.from_stride[axis]) < llabs(move.from_stride[nearest]);
        if (move.extent[nearest] < SHORT_LOOP
                ? move.extent[axis] > move.extent[nearest]
                : closer && !by_lines && move.extent[axis] >= SHORT_LOOP) {
            nearest = axis;
        }
    }
    bool transposes =
        consecutive >= 0 && move.to_stride[last] == move.size && (move.size == 2 || move.size == 4);
    rows.rows = 1;
    rows.columns = move.size;
    if (transposes) {
        rows.rows = take_axis(&move, consecutive);
        rows.columns = take_axis(&move, last);
        rows.to_stride = move.to_stride[consecutive];
        rows.from_stride = move.from_stride[last];
    } else if (last >= 0) {
        rows.rows = take_axis(&move, nearest);
        rows.to_stride = move.to_stride[nearest];
        rows.from_stride = move.from_stride[nearest];
    }
    int64_t index[UNC_MAX_RANK] = {0};
    do {
        struct unc_map_rows here = rows;
        here.to += offset_of(move.rank, index, move.to_stride);
        here.from += offset_of(move.rank, index, move.from_stride);
        if (transposes) {
            movement->transpose[move.size == 4](&here);
        } else {
            copy_rows(movement, &here, stream);
        }
    } while (count_on(move.rank, move.extent, index));
}

void unc_box_copy_rows(const struct unc_bound_program *bound, const struct unc_box *box) {
    const struct move move = move_of(box, bound->size[0], box->stride[0], box->stride[1]);
    const int64_t rows_ahead = move.rank ? PREFETCH_BYTES / move.size : 0;
    const struct unc_map_rows rows = {
        .to = box->data[0],
        .from = box->data[1],
        .ahead = rows_ahead ? rows_ahead * move.from_stride[move.rank - 1] : PREFETCH_BYTES};
    const bool in_lines = move.size >= PREFETCH_BYTES / 4 ||
                          ((uintptr_t)rows.to | (uintptr_t)move.size) % UNC_MAP_LINE == 0;
    run_move(bound->movement, move, rows, box->stream && in_lines);
}

void unc_box_run_by_rows(const struct unc_bound_program *bound, struct unc_tiles *tiles,
                         const struct unc_box *box) {
    int outer = box->rank - 1;
    int64_t length = box->extent[outer];
    /* The processor's own prefetcher takes too long to pick up each new row, so one that is short
     * prefetches a later one. */
    int64_t row_bytes = length * bound->widest;
    int64_t rows_ahead =
        outer > 0 && row_bytes <= 4 * PREFETCH_BYTES ? unc_divide_up(PREFETCH_BYTES, row_bytes) : 0;
    struct unc_span span;
    for (int i = 0; i < bound->operands; i++) {
        span.ahead[i] = rows_ahead ? rows_ahead * box->stride[i][outer - 1] : PREFETCH_BYTES;
    }
    int64_t index[UNC_MAX_RANK] = {0};
    do {
        span.count = length;
        span.stream = box->stream;
        for (int i = 0; i < bound->operands; i++) {
            span.data[i] = box->data[i] + offset_of(outer, index, box->stride[i]);
        }
        unc_program_run(bound, tiles, &span);
    } while (count_on(outer, box->extent, index));
}

/* The move between an operand and its buffer; it has no axes if the operand is dense already. */
static struct move staging_of(const struct unc_box *box, int operand, int64_t size, bool outward) {
    int64_t packed[UNC_MAX_RANK];
    int64_t bytes = size;
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        packed[axis] = bytes;
        bytes *= box->extent[axis];
    }
    const int64_t *stride = box->stride[operand];
    return outward ? move_of(box, size, stride, packed) : move_of(box, size, packed, stride);
}

static void write_iota(int64_t *to, const struct unc_box *box, int operand) {
    const int last = box->rank - 1;
    const int64_t *stride = box->stride[operand], length = box->extent[last], step = stride[last];
    int64_t index[UNC_MAX_RANK] = {0};
    do {
        const int64_t start = (intptr_t)box->data[operand] + offset_of(last, index, stride);
        for (int64_t i = 0; i < length; i++) {
            *to++ = start + i * step;
        }
    } while (count_on(last, box->extent, index));
}

/* False if the operand is dense already, and is left where it is. */
static bool gather(const struct unc_bound_program *bound, const struct unc_box *box, int operand,
                   char *buffer) {
    if (bound->program->iotas >> operand & 1) {
        write_iota((int64_t *)buffer, box, operand);
        return true;
    }
    const int64_t size = bound->size[operand];
    const struct move move = staging_of(box, operand, size, false);
    const struct unc_map_rows rows = {
        .to = buffer, .from = box->data[operand], .ahead = box->ahead[operand]};
    if (move.rank == 0) {
        return false;
    }
    if (move.from_stride[move.rank - 1] == 0 && move.size == size && size <= 8 &&
        move.extent[move.rank - 1] >= SHORT_LOOP) {
        run_spread(bound->movement, move, rows);
    } else {
        run_move(bound->movement, move, rows, false);
    }
    return true;
}

/* An output takes the place of an input of its own size, which keeps the work in the cache. */
int unc_box_buffers(const struct unc_bound_program *bound, uint8_t *buffer) {
    const unsigned read = bound->program->read;
    unsigned spare = read & ~bound->program->written;
    int count = 0;
    for (int i = 0; i < bound->operands; i++) {
        buffer[i] = (uint8_t)count;
        count += (int)(read >> i & 1);
    }
    for (int i = 0; i < bound->operands; i++) {
        if (read >> i & 1) {
            continue;
        }
        int twin = 0;
        while (twin < bound->operands &&
               !(spare >> twin & 1 && bound->size[twin] == bound->size[i])) {
            twin++;
        }
        spare &= ~(1U << twin);
        buffer[i] = twin < bound->operands ? buffer[twin] : (uint8_t)count++;
    }
    return count;
}

void unc_box_run_staged(const struct unc_bound_program *bound, struct unc_tiles *tiles,
                        const struct unc_box *box) {
    _Alignas(UNC_MAP_LINE) char room[UNC_BOX_ROOM];
    const struct unc_program *program = bound->program;
    /* A dense output can be the buffer of the input that it copies. */
    if (bound->moves_bytes && bound->operands == 2 && !box->stream &&
        staging_of(box, 0, bound->size[0], true).rank == 0 && gather(bound, box, 1, box->data[0])) {
        return;
    }
    struct unc_span span;
    span.count = 1;
    span.stream = box->stream;
    for (int axis = 0; axis < box->rank; axis++) {
        span.count *= box->extent[axis];
    }
    const int64_t pitch = unc_round_up(span.count * bound->widest, UNC_MAP_LINE);
    struct move moves[UNC_SPACE_OPERANDS];
    unsigned scattered = 0;
    for (int i = 0; i < bound->operands; i++) {
        char *buffer = room + box->buffer[i] * pitch;
        bool staged = program->read >> i & 1 && gather(bound, box, i, buffer);
        if (program->written >> i & 1) {
            moves[i] = staging_of(box, i, bound->size[i], true);
            staged = moves[i].rank > 0;
            scattered |= (unsigned)staged << i;
        }
        span.data[i] = staged ? buffer : box->data[i];
        span.ahead[i] = staged ? 0 : box->ahead[i];
    }
    span.stream &= !scattered;
    unc_program_run(bound, tiles, &span);
    for (; scattered; scattered &= scattered - 1) {
        const int i = __builtin_ctz(scattered);
        const struct unc_map_rows rows = {.to = box->data[i],
                                          .from = room + box->buffer[i] * pitch};
        run_move(bound->movement, moves[i], rows, box->stream);
    }
}
