#include "cpu/map/dense.h"

#include <string.h>

#include "base/half.h"
#include "cpu/cpu.h"
#include "cpu/map.h"
#include "prim/formula/rare.h"

static int index_of(unc_dtype type) {
    return type == UNC_F32    ? UNC_MAP_F32
           : type == UNC_F16  ? UNC_MAP_F16
           : type == UNC_BF16 ? UNC_MAP_BF16
           : type == UNC_I32  ? UNC_MAP_I32
                              : UNC_MAP_I64;
}

static void swish_f32(const struct unc_map_run *run) {
    for (int64_t i = 0; i < run->count; i++) {
        ((float *)run->data[0])[i] =
            (float)formula_rare_swish(((const float *)run->data[1])[i], run->scale);
    }
}

static void swish_f16(const struct unc_map_run *run) {
    for (int64_t i = 0; i < run->count; i++) {
        double x = unc_f16_to_f32(((const uint16_t *)run->data[1])[i]);
        ((uint16_t *)run->data[0])[i] = unc_f64_to_f16(formula_rare_swish(x, run->scale));
    }
}

static void swish_bf16(const struct unc_map_run *run) {
    for (int64_t i = 0; i < run->count; i++) {
        double x = unc_bf16_to_f32(((const uint16_t *)run->data[1])[i]);
        ((uint16_t *)run->data[0])[i] = unc_f64_to_bf16(formula_rare_swish(x, run->scale));
    }
}

struct unc_map_dense unc_map_dense_of(enum unc_map_function function, unc_dtype out_type,
                                      unc_dtype in_type, float scale) {
    enum unc_isa isa = unc_cpu_isa();
    int64_t size = unc_dtype_size(out_type);
    struct unc_map_dense dense = {
        .movement = UNC_ISA_PICK(isa, unc_map_movement),
        .outputs = function == UNC_MAP_SWIGLU_GRAD ? 2 : 1,
        .operands = function == UNC_MAP_SWIGLU_GRAD ? 5
                    : function == UNC_MAP_SWIGLU    ? 3
                    : function == UNC_MAP_FILL      ? 1
                                                    : 2,
        .size = {size, size, size, size, size},
        .scale = function == UNC_MAP_FAST_GELU ? FORMULA_FAST_GELU_SCALE : scale,
    };
    if (function == UNC_MAP_COPY && out_type != in_type) {
        dense.size[1] = unc_dtype_size(in_type);
        dense.kernel = dense.movement->convert[index_of(out_type)][index_of(in_type)];
    } else if (function == UNC_MAP_SWISH && formula_is_rare_scale(scale)) {
        dense.kernel = out_type == UNC_F32   ? swish_f32
                       : out_type == UNC_F16 ? swish_f16
                                             : swish_bf16;
    } else if (function != UNC_MAP_COPY && function != UNC_MAP_FILL) {
        function = function == UNC_MAP_FAST_GELU ? UNC_MAP_SWISH : function;
        dense.kernel = UNC_ISA_PICK(isa, unc_map_arithmetic)->kernel[function][index_of(out_type)];
    }
    return dense;
}

static void advance(const struct unc_map_dense *dense, struct unc_map_run *run, int64_t count) {
    for (int i = 0; i < dense->operands; i++) {
        run->data[i] += count * dense->size[i];
    }
}

/* Less than a grain goes through a whole one of our own, as the memory around it is the user's. */
static void apply_to_few(const struct unc_map_dense *dense, const struct unc_map_run *run,
                         int64_t count) {
    _Alignas(UNC_MAP_LINE) char grains[UNC_SPACE_OPERANDS][UNC_MAP_GRAIN * sizeof(int64_t)];
    struct unc_map_run staged = {.count = UNC_MAP_GRAIN, .scale = dense->scale};
    for (int i = 0; i < dense->operands; i++) {
        staged.data[i] = grains[i];
        if (i >= dense->outputs) {
            memset(grains[i], 0, (size_t)(UNC_MAP_GRAIN * dense->size[i]));
            memcpy(grains[i], run->data[i], (size_t)(count * dense->size[i]));
        }
    }
    dense->kernel(&staged);
    for (int i = 0; i < dense->outputs; i++) {
        memcpy(run->data[i], grains[i], (size_t)(count * dense->size[i]));
    }
}

static void move_bytes(const struct unc_map_dense *dense, const struct unc_map_run *run) {
    int64_t bytes = run->count * dense->size[0];
    if (dense->operands == 1 && run->stream) {
        dense->movement->stream_fill(run->data[0], dense->byte, bytes);
    } else if (dense->operands == 1) {
        memset(run->data[0], dense->byte, (size_t)bytes);
    } else if (run->stream) {
        struct unc_map_sheet sheet = {.to = run->data[0],
                                      .from = run->data[1],
                                      .rows = 1,
                                      .columns = bytes,
                                      .ahead = run->ahead[1]};
        dense->movement->copy(&sheet, true);
    } else if (run->data[0] != run->data[1]) {
        memcpy(run->data[0], run->data[1], (size_t)bytes);
    }
}

void unc_map_dense_apply(const struct unc_map_dense *dense, struct unc_map_run *run) {
    if (!dense->kernel) {
        move_bytes(dense, run);
        return;
    }
    int64_t left = run->count;
    uintptr_t first = (uintptr_t)run->data[0];
    uintptr_t last = (uintptr_t)run->data[dense->outputs - 1];
    run->scale = dense->scale;
    run->stream = run->stream && left >= UNC_MAP_GRAIN && (first - last) % UNC_MAP_LINE == 0;
    if (run->stream && first % UNC_MAP_LINE != 0) {
        int64_t head = (int64_t)(-first % UNC_MAP_LINE) / dense->size[0];
        apply_to_few(dense, run, head);
        advance(dense, run, head);
        left -= head;
    }
    int64_t tail = left % UNC_MAP_GRAIN;
    run->count = left - tail;
    dense->kernel(run);
    if (tail > 0) {
        advance(dense, run, run->count);
        apply_to_few(dense, run, tail);
    }
}

void unc_cpu_map_run(enum unc_map_function function, unc_dtype out_type, unc_dtype in_type,
                     float scale, void *const *data, int64_t count) {
    struct unc_map_dense dense = unc_map_dense_of(function, out_type, in_type, scale);
    struct unc_map_run run = {.count = count};
    for (int i = 0; i < dense.operands; i++) {
        run.data[i] = data[i];
    }
    unc_map_dense_apply(&dense, &run);
}
