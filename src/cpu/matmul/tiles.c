/* Picks a kernel by shapes and types alone, puts the rows of x in the form that it reads, and
 * shares out tiles of y. Only x is ever copied, a pass at a time. */
#include "cpu/matmul/tiles.h"

#include "cpu/matmul/exceptions.h"
#include "pool/memory.h"
#include "pool/pool.h"

enum {
    PASS_BYTES = 4 << 20,  /* of prepared rows */
    GEMV_BYTES = 32 << 10, /* of w in a GEMV's tile: about 2 us */
    PREPARE_BYTES = 32 << 10,
    TRANSPOSED_ROWS = 32,  /* prepared at once, so that whole cache lines are read */
    TILES_A_THREAD = 8,    /* so that the last to end keeps the others waiting little */
    LEAST_TILE_ROWS = 96,  /* packing costs as much as about 4 rows */
    LEAST_SHARED = 1 << 16 /* multiplications; fewer take less time than a fork and a join */
};

struct job {
    const struct unc_matmul_call *call;
    const struct unc_matmul *product;
    void *const *data;
    const struct unc_matmul_kernels *kernels;
    unc_tile_kernel *kernel;
    enum unc_row_form form;
    bool packs, transposes, vnni;
    int64_t tile_rows, tile_columns, tiles_down, tiles_across;

    /* A pass is some whole items of the batch, or some rows of one. */
    int64_t first_item, items, first_row, rows;
    char *prepared; /* null if x is read where it lies */
    int64_t pitch, lines_a_chunk;
    struct unc_row_layout layout;

    /* Relaxed: they are read after the loop. */
    atomic_bool needs_floats, out_of_memory;
    atomic_uint raised;
};

/* An operand's matrix in one item of the batch, from some row on. */
static char *matrix_at(const struct job *job, int operand, const struct unc_matrix *matrix,
                       int64_t item, int64_t row) {
    return unc_element_at(job->data[operand], matrix->type,
                          unc_item_offset(&job->product->batch, operand, item) +
                              row * matrix->row_stride);
}

static struct unc_panel *find_panel(struct job *job) {
    struct unc_panel *panel = unc_thread_memory(UNC_FOR_CHUNK, sizeof *panel);
    if (!panel) {
        atomic_store_explicit(&job->out_of_memory, true, memory_order_relaxed);
    }
    return panel;
}

static void prepare_rows(void *argument, int64_t chunk) {
    struct job *job = argument;
    struct unc_panel *panel = find_panel(job);
    int64_t end = unc_min((chunk + 1) * job->lines_a_chunk, job->items * job->rows);
    for (int64_t line = chunk * job->lines_a_chunk; panel && line < end;) {
        const char *row =
            matrix_at(job, UNC_MATMUL_X, &job->product->x, job->first_item + line / job->rows,
                      job->first_row + line % job->rows);
        char *to = job->prepared + line * job->pitch;
        const int64_t together = unc_min(end - line, job->rows - line % job->rows);
        const int64_t done = job->transposes
                                 ? job->kernels->transpose(job->product, row, together, (float *)to,
                                                           job->pitch / (int64_t)sizeof(float))
                                 : 0;
        if (!done && !job->kernels->prepare(job->product, job->form, row, to, panel->weights)) {
            atomic_store_explicit(&job->needs_floats, true, memory_order_relaxed);
        }
        line += unc_max(done, 1);
    }
}

static void run_tile(void *argument, int64_t index) {
    struct job *job = argument;
    const struct unc_matmul *p = job->product;
    int64_t column = index % job->tiles_across * job->tile_columns;
    index /= job->tiles_across;
    int64_t row = index % job->tiles_down * job->tile_rows, item = index / job->tiles_down;
    int64_t batch_item = job->first_item + item, y_row = job->first_row + row;
    struct unc_panel *panel = find_panel(job);
    if (!panel) {
        return;
    }
    const char *x = matrix_at(job, UNC_MATMUL_X, &p->x, batch_item, y_row);
    unc_take_exceptions(job->call->watched);
    job->kernel(&(struct unc_tile){
        .product = p,
        .data = job->data,
        .y = matrix_at(job, UNC_MATMUL_Y, &p->y, batch_item, y_row),
        .x = job->prepared ? job->prepared + (item * job->rows + row) * job->pitch : x,
        .unprepared = x,
        .layout = job->layout,
        .first_term = job->call->first_term,
        .w = matrix_at(job, UNC_MATMUL_W, &p->w, batch_item, 0),
        .pitch = job->prepared ? job->pitch : p->x.row_stride * (int64_t)sizeof(float),
        .rows = unc_min(job->rows - row, job->tile_rows),
        .first = column,
        .columns = unc_min(p->columns - column, job->tile_columns),
        .panel = panel,
        .vnni = job->vnni});
    unc_collect_exceptions(job->call->watched, &job->raised);
}

static void run_tiles(struct job *job) {
    const struct unc_matmul *p = job->product;
    int threads = unc_pool_threads();
    job->tile_rows = job->rows;
    if (job->packs) {
        job->tile_columns = UNC_PANEL_COLUMNS;
        int64_t wanted = unc_divide_up(threads > 1 ? TILES_A_THREAD * threads : 1,
                                       job->items * unc_divide_up(p->columns, UNC_PANEL_COLUMNS));
        int64_t down = unc_min(wanted, unc_divide_up(job->rows, LEAST_TILE_ROWS));
        int64_t least = unc_divide_up(job->rows, UNC_PANEL_ROWS);
        job->tile_rows =
            unc_round_up(unc_divide_up(job->rows, unc_max(down, least)), UNC_KERNEL_ROWS);
    } else if (job->kernel == job->kernels->dense_rows) {
        int64_t share =
            unc_round_up(unc_divide_up(p->columns, unc_divide_up(threads, job->items)), 64);
        job->tile_columns = unc_min(share, UNC_GEMV_WIDTH);
    } else {
        /* As many for each thread, since a small product has only a few. */
        int64_t most = unc_divide_up(GEMV_BYTES, unc_matrix_bytes(p->w.type, p->depth));
        int64_t count =
            unc_round_up(unc_divide_up(p->columns, most), unc_divide_up(threads, job->items));
        job->tile_columns = unc_round_up(unc_divide_up(p->columns, count), UNC_GEMV_COLUMNS);
    }
    job->tiles_down = unc_divide_up(job->rows, job->tile_rows);
    job->tiles_across = unc_divide_up(p->columns, job->tile_columns);
    int64_t tiles = job->items * job->tiles_down * job->tiles_across;
    if ((double)(job->items * job->rows * p->columns) * (double)p->depth >= LEAST_SHARED) {
        unc_pool_for(tiles, run_tile, job);
        return;
    }
    for (int64_t tile = 0; tile < tiles; tile++) {
        run_tile(job, tile);
    }
}

static void choose_kernel(struct job *job, bool may_round) {
    const struct unc_matmul *p = job->product;
    const struct unc_matmul_kernels *kernels = job->kernels;
    bool few = p->rows <= UNC_GEMV_ROWS && p->depth > 0;
    bool scaled = job->data[UNC_MATMUL_SCALE], shifted = job->data[UNC_MATMUL_OFFSET];
    bool floats = unc_dtype_is_float(p->w.type);
    bool integers = may_round && !floats && p->x.type != UNC_F32 && !shifted &&
                    p->w.row_stride == 1 && p->depth > 0 && p->depth % UNC_RUN == 0 &&
                    (p->group % UNC_RUN == 0 || unc_has_one_group(p, job->call->first_term));
    job->form = UNC_ROW_FLOATS;
    job->kernel = kernels->floats;
    if (integers && few) {
        job->kernel = kernels->integers;
        job->form = p->w.type == UNC_I8 ? UNC_ROW_WORDS : UNC_ROW_DIGITS;
    } else if (integers && kernels->words) {
        job->kernel = kernels->words;
        job->form = UNC_ROW_WORDS;
    } else if (floats && few && !scaled && !shifted &&
               (p->w.row_stride == 1 || p->w.column_stride == 1)) {
        job->kernel = p->w.row_stride == 1 ? kernels->dense_columns : kernels->dense_rows;
    }
    job->packs = job->kernel == kernels->floats || job->kernel == kernels->words;
}

static bool has_vnni(void) {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

/* Goes on from the job's first item and row, until the end or a pass that its form cannot hold. */
static unc_status run_passes(struct job *job) {
    const struct unc_matmul *p = job->product;
    int64_t items = job->call->end_item, pass_items = items, pass_rows = p->rows;
    job->prepared = NULL;
    if (p->depth > 0 &&
        (job->form != UNC_ROW_FLOATS || p->x.type != UNC_F32 || p->x.column_stride != 1)) {
        job->layout = unc_row_layout(job->form, p->depth);
        job->pitch = job->layout.size;
        job->transposes = job->form == UNC_ROW_FLOATS && unc_dtype_is_float(p->x.type) &&
                          p->x.row_stride == 1 && p->x.column_stride != 1;
        job->lines_a_chunk = unc_round_up(unc_divide_up(PREPARE_BYTES, job->pitch),
                                          job->transposes ? TRANSPOSED_ROWS : 1);
        int64_t lines = unc_round_up(unc_divide_up(PASS_BYTES, job->pitch), LEAST_TILE_ROWS);
        pass_rows = unc_min(p->rows, lines);
        pass_items = unc_min(items, lines / pass_rows);
        job->prepared =
            unc_thread_memory(UNC_FOR_LOOP, (size_t)(pass_items * pass_rows * job->pitch));
        if (!job->prepared) {
            return UNC_NO_MEMORY;
        }
    }

    while (job->first_item < items) {
        job->rows = unc_min(p->rows - job->first_row, pass_rows);
        job->items = job->first_row ? 1 : unc_min(items - job->first_item, pass_items);
        if (job->prepared) {
            unc_pool_for(unc_divide_up(job->items * job->rows, job->lines_a_chunk), prepare_rows,
                         job);
        }
        if (job->needs_floats || job->out_of_memory) {
            break;
        }
        run_tiles(job);
        job->first_row += job->rows;
        if (job->first_row == p->rows) {
            job->first_row = 0;
            job->first_item += job->items;
        }
    }
    return job->out_of_memory
               ? unc_fail(UNC_NO_MEMORY, "the host has no memory for a block of weights")
               : UNC_OK;
}

unc_status unc_multiply_tiles(struct unc_matmul_call *call) {
    struct job job = {.call = call,
                      .product = call->product,
                      .data = call->data,
                      .kernels = call->kernels,
                      .vnni = has_vnni(),
                      .first_item = call->first_item};
    choose_kernel(&job, true);
    UNC_TRY(run_passes(&job));
    if (job.needs_floats) {
        job.needs_floats = false;
        choose_kernel(&job, false);
        UNC_TRY(run_passes(&job));
    }
    call->raised |= job.raised;
    return UNC_OK;
}
