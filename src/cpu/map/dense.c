#include "cpu/map/dense.h"

#include <string.h>

#include "base/arithmetic.h"
#include "cpu/cpu.h"
#include "cpu/map.h"
#include "cpu/map/singly.h"
#include "prim/formula/rare.h"

/* Bytes in a buffer of converted elements. Four of them stay in the first-level cache, and fit a
 * fibre's stack. */
enum { BLOCK_BYTES = 2048 };

/* UNC_MAP_TYPES for one that has no kernels. */
static int index_of(unc_dtype type) {
    switch (type) {
    case UNC_F32:
        return UNC_MAP_F32;
    case UNC_F16:
        return UNC_MAP_F16;
    case UNC_BF16:
        return UNC_MAP_BF16;
    case UNC_I64:
        return UNC_MAP_I64;
    case UNC_I32:
        return UNC_MAP_I32;
    case UNC_I16:
        return UNC_MAP_I16;
    case UNC_I8:
        return UNC_MAP_I8;
    case UNC_U8:
        return UNC_MAP_U8;
    case UNC_BOOL:
        return UNC_MAP_BOOL;
    default:
        return UNC_MAP_TYPES;
    }
}

static void bind_conversion(struct unc_map_dense *dense) {
    int out = index_of(dense->map->out_type);
    int in = index_of(dense->map->in_type);
    if (out == UNC_MAP_TYPES || in == UNC_MAP_TYPES) {
        dense->way = UNC_MAP_SINGLY;
        return;
    }
    /* Every pair that has no kernel is exact in the working type. */
    dense->kernel = dense->movement->convert[out][in];
    dense->way = dense->kernel ? UNC_MAP_DIRECT : UNC_MAP_CONVERTED;
    dense->working = out < UNC_MAP_I64 || in < UNC_MAP_I64 ? UNC_MAP_F32 : UNC_MAP_I64;
}

static void bind_activation(struct unc_map_dense *dense, enum unc_isa isa) {
    const struct unc_map *map = dense->map;
    bool rare = map->function == UNC_MAP_SWISH && formula_is_rare_scale(map->constant[0].real);
    dense->way = rare ? UNC_MAP_SINGLY : UNC_MAP_DIRECT;
    dense->kernel =
        UNC_ISA_PICK(isa, unc_map_activations)->kernel[map->function][index_of(map->out_type)];
}

static void bind_plain(struct unc_map_dense *dense, enum unc_isa isa) {
    const struct unc_map *map = dense->map;
    unc_map_kernel *const *kernels = UNC_ISA_PICK(isa, unc_map_plain)->kernel[map->function];
    int own = index_of(map->out_type);
    bool direct = !map->immediate && (map->whole ? own == UNC_MAP_I64 : own < UNC_MAP_I64);
    for (int i = 1; i < dense->operands; i++) {
        direct &= unc_map_type(map, i) == map->out_type;
    }
    direct = direct && kernels[own];
    dense->way = direct ? UNC_MAP_DIRECT : UNC_MAP_CONVERTED;
    dense->working = map->whole ? UNC_MAP_I64 : UNC_MAP_F32;
    dense->kernel = kernels[direct ? own : dense->working];
}

void unc_map_dense_bind(struct unc_map_dense *dense, const struct unc_map *map) {
    enum unc_isa isa = unc_cpu_isa();
    dense->map = map;
    dense->movement = UNC_ISA_PICK(isa, unc_map_movement);
    dense->outputs = unc_map_outputs(map->function);
    dense->operands = map->space.operands;
    dense->widest = dense->size[0] = unc_dtype_size(map->out_type);
    for (int i = 1; i < dense->operands; i++) {
        unc_dtype type = unc_map_type(map, i);
        dense->size[i] = type == map->out_type ? dense->size[0] : unc_dtype_size(type);
        dense->widest = unc_max(dense->widest, dense->size[i]);
    }
    if (map->function == UNC_MAP_COPY && map->out_type != map->in_type) {
        bind_conversion(dense);
    } else if (map->function == UNC_MAP_COPY) {
        dense->way = UNC_MAP_BYTES;
    } else if (map->function == UNC_MAP_FILL) {
        dense->way = UNC_MAP_BYTES;
        dense->pattern = unc_map_pattern(
            unc_map_convert(map->out_type, map->in_type, map->constant[0].bits), dense->size[0]);
    } else if (unc_map_is_activation(map->function)) {
        bind_activation(dense, isa);
    } else {
        bind_plain(dense, isa);
    }
}

static void advance(const struct unc_map_dense *dense, struct unc_map_run *run, int64_t count) {
    for (int i = 0; i < dense->operands; i++) {
        run->data[i] += count * dense->size[i];
    }
}

static uint64_t immediate_pattern(const struct unc_map *map) {
    union {
        float real;
        uint32_t bits;
    } as = {(float)map->constant[2].real};
    return map->whole ? map->constant[2].bits : unc_map_pattern(as.bits, sizeof as);
}

/* The conversion of one operand to or from its buffer; its kernel is null if it needs none. */
struct passage {
    unc_map_kernel *kernel;
    int place; /* among the operands of the function's kernel */
};

static void apply_converted(const struct unc_map_dense *dense, const struct unc_map_run *run) {
    _Alignas(UNC_MAP_LINE) char buffers[1 + UNC_MAP_INPUTS][BLOCK_BYTES];
    const struct unc_map *map = dense->map;
    const int64_t size = dense->working == UNC_MAP_I64 ? 8 : 4;
    const int64_t block = unc_min(run->count, BLOCK_BYTES / size);
    struct unc_map_run inner = {.constant = run->constant};
    struct passage passages[1 + UNC_MAP_INPUTS] = {
        {dense->movement->convert[index_of(map->out_type)][dense->working], 0}};
    for (int i = 1; i < dense->operands; i++) {
        passages[i].kernel =
            dense->movement->convert[dense->working][index_of(unc_map_type(map, i))];
        passages[i].place = dense->kernel ? i + (map->immediate && i >= map->immediate) : 0;
    }
    if (dense->kernel && map->immediate) {
        inner.data[map->immediate] = buffers[map->immediate];
        dense->movement->fill(buffers[map->immediate], immediate_pattern(map), block * size, false);
    }
    inner.stream = run->stream && !passages[0].kernel;
    struct unc_map_run outer = {0};
    for (int64_t done = 0; done < run->count; done += block) {
        outer.count = inner.count = unc_min(block, run->count - done);
        outer.stream = false;
        for (int i = dense->operands - 1; i >= 0; i--) {
            const int place = passages[i].place;
            char *own = run->data[i] + done * dense->size[i];
            inner.data[place] = passages[i].kernel ? buffers[place] : own;
            inner.ahead[place] = passages[i].kernel ? 0 : run->ahead[i];
            if (i > 0 && passages[i].kernel) {
                outer.data[0] = buffers[place];
                outer.data[1] = own;
                outer.ahead[1] = run->ahead[i];
                passages[i].kernel(&outer);
            }
        }
        if (dense->kernel) {
            dense->kernel(&inner);
        }
        if (passages[0].kernel) {
            outer.data[0] = run->data[0] + done * dense->size[0];
            outer.data[1] = buffers[0];
            outer.ahead[1] = 0;
            outer.stream = run->stream;
            passages[0].kernel(&outer);
        }
    }
}

static void apply_to_grains(const struct unc_map_dense *dense, const struct unc_map_run *run) {
    if (dense->way == UNC_MAP_DIRECT) {
        dense->kernel(run);
    } else {
        apply_converted(dense, run);
    }
}

/* Less than a grain goes through a whole one of our own, as the memory around it is the user's. */
static void apply_to_few(const struct unc_map_dense *dense, const struct unc_map_run *run,
                         int64_t count) {
    _Alignas(UNC_MAP_LINE) char grains[UNC_SPACE_OPERANDS][UNC_MAP_GRAIN * sizeof(int64_t)];
    struct unc_map_run staged = {.count = UNC_MAP_GRAIN, .constant = run->constant};
    for (int i = 0; i < dense->operands; i++) {
        staged.data[i] = grains[i];
        if (i >= dense->outputs) {
            memset(grains[i], 0, (size_t)(UNC_MAP_GRAIN * dense->size[i]));
            memcpy(grains[i], run->data[i], (size_t)(count * dense->size[i]));
        }
    }
    apply_to_grains(dense, &staged);
    for (int i = 0; i < dense->outputs; i++) {
        memcpy(run->data[i], grains[i], (size_t)(count * dense->size[i]));
    }
}

static void move_bytes(const struct unc_map_dense *dense, const struct unc_map_run *run) {
    int64_t bytes = run->count * dense->size[0];
    if (dense->operands == 1) {
        dense->movement->fill(run->data[0], dense->pattern, bytes, run->stream);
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
    if (dense->way == UNC_MAP_BYTES) {
        move_bytes(dense, run);
        return;
    }
    if (dense->way == UNC_MAP_SINGLY) {
        unc_map_singly(dense->map, run);
        return;
    }
    int64_t left = run->count;
    uintptr_t first = (uintptr_t)run->data[0];
    uintptr_t last = (uintptr_t)run->data[dense->outputs - 1];
    run->constant = dense->map->constant;
    /* A grain of single bytes is no whole line. */
    run->stream = run->stream && left >= UNC_MAP_GRAIN && dense->size[0] > 1 &&
                  (first - last) % UNC_MAP_LINE == 0;
    if (run->stream && first % UNC_MAP_LINE != 0) {
        int64_t head = (int64_t)(-first % UNC_MAP_LINE) / dense->size[0];
        apply_to_few(dense, run, head);
        advance(dense, run, head);
        left -= head;
    }
    int64_t tail = left % UNC_MAP_GRAIN;
    run->count = left - tail;
    if (run->count > 0) {
        apply_to_grains(dense, run);
    }
    if (tail > 0) {
        advance(dense, run, run->count);
        apply_to_few(dense, run, tail);
    }
}

void unc_cpu_map_run(enum unc_map_function function, unc_dtype out_type, unc_dtype in_type,
                     float scale, void *const *data, int64_t count) {
    struct unc_map map; /* its space is long, and is left unset */
    map.function = function;
    map.out_type = out_type;
    map.in_type = map.later_type[0] = map.later_type[1] = in_type;
    map.whole = false;
    map.immediate = 0;
    map.constant[0].real = scale;
    map.constant[1].real = map.constant[2].real = 0;
    map.space.operands = unc_map_outputs(function) + unc_map_inputs(function);
    struct unc_map_dense dense;
    unc_map_dense_bind(&dense, &map);
    struct unc_map_run run = {.count = count};
    for (int i = 0; i < dense.operands; i++) {
        run.data[i] = data[i];
    }
    unc_map_dense_apply(&dense, &run);
}
