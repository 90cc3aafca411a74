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

static int64_t offset_of(int axes, const int64_t *index, const int64_t *step) {
    int64_t offset = 0;
    for (int axis = 0; axis < axes; axis++) {
        offset += index[axis] * step[axis];
    }
    return offset;
}

void unc_box_apply_by_rows(const struct unc_map_dense *dense, const struct unc_box *box) {
    int outer = box->rank - 1;
    int64_t length = box->extent[outer];
    /* The processor's own prefetcher takes too long to pick up each new row, so one that is short
     * prefetches a later one. */
    int64_t row_bytes = length * dense->widest;
    int64_t rows_ahead =
        outer > 0 && row_bytes <= 4 * PREFETCH_BYTES ? unc_divide_up(PREFETCH_BYTES, row_bytes) : 0;
    struct unc_map_run run = {0};
    for (int i = 0; i < dense->operands; i++) {
        run.ahead[i] = rows_ahead ? rows_ahead * box->step[i][outer - 1] : PREFETCH_BYTES;
    }
    int64_t index[UNC_MAX_RANK] = {0};
    do {
        run.count = length;
        run.stream = box->stream;
        for (int i = 0; i < dense->operands; i++) {
            run.data[i] = box->data[i] + offset_of(outer, index, box->step[i]);
        }
        unc_map_dense_apply(dense, &run);
    } while (count_on(outer, box->extent, index));
}

/* A copy between two layouts of a box. Its elements are runs of bytes that are consecutive in both,
 * and it has at least two axes. */
struct move {
    int rank;
    int64_t size;
    int64_t extent[UNC_MAX_RANK], to_step[UNC_MAX_RANK], from_step[UNC_MAX_RANK];
};

static void append_axis(struct move *move, int64_t extent, int64_t to_step, int64_t from_step) {
    int last = move->rank - 1;
    if (last >= 0 && move->to_step[last] == extent * to_step &&
        move->from_step[last] == extent * from_step) {
        extent *= move->extent[last];
    } else {
        last = move->rank++;
    }
    move->extent[last] = extent;
    move->to_step[last] = to_step;
    move->from_step[last] = from_step;
}

static struct move move_of(const struct unc_box *box, int64_t size, const int64_t *to_step,
                           const int64_t *from_step) {
    struct move move = {.size = size};
    for (int axis = 0; axis < box->rank; axis++) {
        if (box->extent[axis] > 1) {
            append_axis(&move, box->extent[axis], to_step[axis], from_step[axis]);
        }
    }
    int last = move.rank - 1;
    if (last >= 0 && move.to_step[last] == size && move.from_step[last] == size) {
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

static inline void copy_elements(size_t size, const struct unc_map_sheet *sheet) {
    const struct unc_map_sheet own = *sheet;
    for (int64_t row = 0; row < own.rows; row++) {
        memcpy(own.to + row * own.to_step, own.from + row * own.from_step, size);
    }
}

static void copy_sheet(const struct unc_map_movement *movement, const struct unc_map_sheet *sheet,
                       bool stream) {
    switch (sheet->columns) {
    case 1:
        copy_elements(1, sheet);
        break;
    case 2:
        copy_elements(2, sheet);
        break;
    case 4:
        copy_elements(4, sheet);
        break;
    case 8:
        copy_elements(8, sheet);
        break;
    default:
        movement->copy(sheet, stream);
    }
}

/* For a move that repeats each element of `from` along a consecutive row of `to`. */
static void run_spread(const struct unc_map_movement *movement, struct move move,
                       struct unc_map_sheet sheet) {
    int last = move.rank - 1;
    sheet.columns = take_axis(&move, last) * move.size;
    sheet.rows = 1;
    if (last > 0) {
        sheet.rows = take_axis(&move, last - 1);
        sheet.to_step = move.to_step[last - 1];
        sheet.from_step = move.from_step[last - 1];
    }
    int64_t index[UNC_MAX_RANK] = {0};
    do {
        struct unc_map_sheet here = sheet;
        here.to += offset_of(move.rank, index, move.to_step);
        here.from += offset_of(move.rank, index, move.from_step);
        movement->spread(&here, move.size);
    } while (count_on(move.rank, move.extent, index));
}

/* The sheet says where from, where to, and what to prefetch. */
static void run_move(const struct unc_map_movement *movement, struct move move,
                     struct unc_map_sheet sheet, bool stream) {
    int last = move.rank - 1;
    int consecutive = -1;
    int nearest = last; /* of the axes worth a loop, the one that stays closest in `from` */
    for (int axis = 0; axis < last; axis++) {
        consecutive = move.from_step[axis] == move.size ? axis : consecutive;
        bool closer = llabs(move.from_step[axis]) < llabs(move.from_step[nearest]);
        if (move.extent[nearest] < SHORT_LOOP ? move.extent[axis] > move.extent[nearest]
                                              : closer && move.extent[axis] >= SHORT_LOOP) {
            nearest = axis;
        }
    }
    bool transposes =
        consecutive >= 0 && move.to_step[last] == move.size && (move.size == 2 || move.size == 4);
    sheet.rows = 1;
    sheet.columns = move.size;
    if (transposes) {
        sheet.rows = take_axis(&move, consecutive);
        sheet.columns = take_axis(&move, last);
        sheet.to_step = move.to_step[consecutive];
        sheet.from_step = move.from_step[last];
    } else if (last >= 0) {
        sheet.rows = take_axis(&move, nearest);
        sheet.to_step = move.to_step[nearest];
        sheet.from_step = move.from_step[nearest];
    }
    int64_t index[UNC_MAX_RANK] = {0};
    do {
        struct unc_map_sheet here = sheet;
        here.to += offset_of(move.rank, index, move.to_step);
        here.from += offset_of(move.rank, index, move.from_step);
        if (transposes) {
            movement->transpose[move.size == 4](&here);
        } else {
            copy_sheet(movement, &here, stream);
        }
    } while (count_on(move.rank, move.extent, index));
}

/* The move between an operand and its buffer; it has no axes if the operand is dense already. */
static struct move staging_of(const struct unc_map_dense *dense, const struct unc_box *box,
                              int operand) {
    int64_t packed[UNC_MAX_RANK];
    int64_t bytes = dense->size[operand];
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        packed[axis] = bytes;
        bytes *= box->extent[axis];
    }
    const int64_t *step = box->step[operand];
    return operand < dense->outputs ? move_of(box, dense->size[operand], step, packed)
                                    : move_of(box, dense->size[operand], packed, step);
}

void unc_box_apply_staged(const struct unc_map_dense *dense, const struct unc_box *box) {
    _Alignas(UNC_MAP_LINE) char room[3 * UNC_BOX_STAGE];
    struct unc_map_run run = {.count = 1, .stream = box->stream};
    for (int axis = 0; axis < box->rank; axis++) {
        run.count *= box->extent[axis];
    }
    const int64_t pitch = unc_round_up(run.count * dense->widest, UNC_MAP_LINE);
    for (int i = dense->outputs; i < dense->operands; i++) {
        struct move move = staging_of(dense, box, i);
        run.data[i] = move.rank > 0 ? room + (i - dense->outputs) * pitch : box->data[i];
        struct unc_map_sheet sheet = {
            .to = run.data[i], .from = box->data[i], .ahead = box->ahead[i]};
        if (move.rank == 0) {
            run.ahead[i] = box->ahead[i];
        } else if (move.from_step[move.rank - 1] == 0 && move.size == dense->size[i] &&
                   move.extent[move.rank - 1] >= SHORT_LOOP) {
            run_spread(dense->movement, move, sheet);
        } else {
            run_move(dense->movement, move, sheet, false);
        }
    }
    /* An output takes the place of an input of its own size, which keeps the work in the cache. */
    const int inputs = dense->operands - dense->outputs;
    char *results = inputs && dense->size[0] != dense->size[1] ? room + inputs * pitch : room;
    struct move moves[2] = {0};
    for (int i = 0; i < dense->outputs; i++) {
        moves[i] = staging_of(dense, box, i);
        run.data[i] = moves[i].rank > 0 ? results + i * pitch : box->data[i];
        run.stream = run.stream && moves[i].rank == 0;
    }
    unc_map_dense_apply(dense, &run);
    for (int i = 0; i < dense->outputs; i++) {
        if (moves[i].rank > 0) {
            struct unc_map_sheet sheet = {.to = box->data[i], .from = results + i * pitch};
            run_move(dense->movement, moves[i], sheet, box->stream);
        }
    }
}
