/* The listener that takes each work through the host rules. Races are judged when a work is queued,
 * or for one that is veiled when it has run; all that needs values is judged around its run. */
#include "check/checker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/rules.h"
#include "check/state.h"

pthread_mutex_t unc_check_lock = PTHREAD_MUTEX_INITIALIZER;

static const struct unc_chip *chip;
static int running;           /* works that have begun and not ended, callbacks apart */
static int callbacks_running; /* which the guards of loans would get in the way of */
static int callbacks_queued;  /* and not ended */
static atomic_bool left_open; /* set under the lock; read without it as a hint */

void *unc_check_resize(void *memory, size_t bytes) {
    void *resized = realloc(memory, bytes);
    if (!resized) {
        fputs("uncanny: the host has no memory left for the checker's records\n", stderr);
        abort();
    }
    return resized;
}

static void take_lock(void) {
    pthread_mutex_lock(&unc_check_lock);
}

static void drop_lock(void) {
    pthread_mutex_unlock(&unc_check_lock);
}

/* The parent's records are abandoned, as the runtime's objects are. */
static void start_afresh(void) {
    if (unc_is_checking()) {
        unc_loans_forget();
        unc_regions_forget();
        unc_history_forget();
        unc_order_forget();
        unc_unwritten_forget();
        unc_leaks_forget();
        running = callbacks_running = callbacks_queued = 0;
    }
    drop_lock();
}

/* So that at a fork this lock is taken after the runtime's, and before that of the handles. */
__attribute__((constructor(102))) static void watch_forks(void) {
    pthread_atfork(take_lock, drop_lock, start_afresh);
}

/* After the program's own static destructors, which may destroy what would look leaked. */
__attribute__((destructor)) static void finish(void) {
    if (unc_is_checking()) {
        unc_leaks_at_exit();
        UNC_HOLD_CHECK_LOCK;
        unc_unwritten_settle(true);
        unc_loans_lift();
    }
}

void unc_checker_start(const struct unc_chip *wanted, void (*on_poll)(void)) {
    unc_checker_watch_objects();
    UNC_HOLD_CHECK_LOCK;
    chip = wanted;
    unc_trap_start(on_poll);
}

/* Locked. */
static void close_up(void) {
    if (running == 0) {
        unc_regions_close();
    }
    if (running + callbacks_running == 0) {
        unc_loans_guard();
        left_open = false;
    }
}

void unc_check_left_open(void) {
    atomic_store_explicit(&left_open, true, memory_order_relaxed);
}

static void returned(const struct unc_entry *call) {
    (void)call;
    if (atomic_load_explicit(&left_open, memory_order_relaxed)) {
        UNC_HOLD_CHECK_LOCK;
        close_up();
    }
}

static void stream_made(int stream, int device, bool is_default) {
    (void)device;
    UNC_HOLD_CHECK_LOCK;
    unc_lane_open(stream, is_default);
}

static void stream_ended(int stream) {
    UNC_HOLD_CHECK_LOCK;
    unc_lane_close(stream);
    unc_history_settle();
}

static bool is_veiled(const struct unc_work *work) {
    bool veiled = work->kind == UNC_WORK_KERNEL;
    for (int i = 0; i < work->operand_count; i++) {
        veiled |= (work->operands[i].use & UNC_USE_INDEXED) != 0;
    }
    return veiled;
}

static void queued(struct unc_work *work) {
    const struct unc_place *place = work->place ? work->place : unc_place_here();
    UNC_HOLD_CHECK_LOCK;
    work->deed = unc_deed_new(work->stream, work->name, is_veiled(work));
    work->deed->place = place;
    callbacks_queued += work->kind == UNC_WORK_CALLBACK;
    unc_arguments_check(work, chip);
    if (work->stream != UNC_HOST && (work->kind == UNC_WORK_COPY || work->kind == UNC_WORK_FILL)) {
        /* A callback or a kernel that comes first may read what the buffer holds now. */
        unc_loans_add(work, callbacks_queued == 0 && unc_first_veiled(-1) == UINT64_MAX);
    }
    for (int i = 0; i < work->operand_count; i++) {
        if (!(work->operands[i].use & UNC_USE_INDEXED)) {
            struct unc_span span = unc_span_of(work->deed, &work->operands[i]);
            unc_race_check(&span);
        }
    }
}

/* Locked. Operators, copies and fills go by way of unc_reach. */
static void prepare(const struct unc_work *work) {
    unc_loans_lift();
    unc_loans_end(work);
    for (int i = 0; i < work->operand_count; i++) {
        const struct unc_operand *operand = &work->operands[i];
        struct unc_region *region = unc_region_find(operand->data);
        if (!region || (region->shift && work->kind != UNC_WORK_COLLECTIVE)) {
            continue;
        }
        struct unc_span span = unc_span_of(NULL, operand);
        if (!region->pinned) {
            unc_region_open(region, span.from, span.to);
        } else if (span.writes) {
            unc_loans_excuse(span.from, span.to);
        }
    }
}

static void began(struct unc_work *work) {
    {
        UNC_HOLD_CHECK_LOCK;
        prepare(work);
        if (work->kind == UNC_WORK_CALLBACK) {
            callbacks_running++;
            close_up();
            unc_loans_excuse(NULL, NULL);
            unc_order_enter(work->deed);
            unc_history_settle();
            return;
        }
        running++;
    }
    unc_unwritten_begin(work);
    unc_values_begin(work);
}

/* Locked. */
static void unveil(struct unc_deed *deed, const struct unc_touches *touches) {
    unc_deed_unveil(deed);
    for (size_t i = 0; touches && i < touches->count; i++) {
        const struct unc_touched *touched = &touches->each[i];
        if (touched->writes) {
            unc_loans_excuse(touched->from, touched->to);
        }
        unc_race_check(&(struct unc_span){.deed = deed,
                                          .from = touched->from,
                                          .to = touched->to,
                                          .writes = touched->writes,
                                          .name = touched->name,
                                          .line = touched->line});
    }
    unc_history_settle();
    unc_unwritten_settle(false);
}

static void ended(struct unc_work *work, unc_status status) {
    struct unc_touches *touches = unc_touches_take(work->deed);
    if (work->deed->veiled) {
        UNC_HOLD_CHECK_LOCK;
        unveil(work->deed, touches);
    }
    if (status == UNC_OK) {
        unc_unwritten_end(work, touches);
        unc_values_end(work, touches);
    }
    free(touches);
    UNC_HOLD_CHECK_LOCK;
    if (work->kind == UNC_WORK_CALLBACK) {
        callbacks_running--;
        callbacks_queued--;
        unc_loans_excuse(NULL, NULL);
        unc_order_enter(NULL);
    } else {
        running--;
    }
    unc_deed_drop(work->deed);
}

static void marked(struct unc_mark *mark) {
    UNC_HOLD_CHECK_LOCK;
    unc_order_mark(mark);
}

static void follows(int stream, const struct unc_mark *mark) {
    UNC_HOLD_CHECK_LOCK;
    unc_order_follow(stream, mark);
}

static void forgotten(struct unc_mark *mark) {
    UNC_HOLD_CHECK_LOCK;
    unc_clock_drop(mark->clock);
}

static void waited(int stream, const struct unc_mark *mark, int64_t since) {
    (void)since;
    if (stream == UNC_HOST) {
        UNC_HOLD_CHECK_LOCK;
        unc_order_follow(UNC_HOST, mark);
        unc_history_settle();
    }
}

const struct unc_listener unc_checker = {.returned = returned,
                                         .stream_made = stream_made,
                                         .stream_ended = stream_ended,
                                         .queued = queued,
                                         .began = began,
                                         .ended = ended,
                                         .marked = marked,
                                         .follows = follows,
                                         .forgotten = forgotten,
                                         .waited = waited,
                                         .stopped = unc_leaks_at_finalize};

void unc_check_free(const void *address, size_t bytes) {
    const struct unc_place *place = unc_place_here();
    UNC_HOLD_CHECK_LOCK;
    struct unc_deed *deed = unc_deed_new(UNC_HOST, unc_call_name(), false);
    deed->place = place;
    deed->frees = true;
    unc_race_check(&(struct unc_span){.deed = deed,
                                      .from = address,
                                      .to = (const char *)address + bytes,
                                      .writes = true,
                                      .name = ""});
    unc_deed_drop(deed);
    struct unc_region *region = unc_region_find(address);
    if (region && (!region->reserved || bytes == 0)) {
        region->freed = true;
        region->freed_at = place;
    }
}

void unc_check_open(const void *words, size_t bytes) {
    UNC_HOLD_CHECK_LOCK;
    for (size_t at = 0; at + sizeof(char *) <= bytes; at += sizeof(char *)) {
        const char *address;
        memcpy(&address, (const char *)words + at, sizeof address);
        struct unc_region *region = unc_region_find(address);
        if (region && region->written) {
            unc_region_open(region, region->base, region->base + region->mapped);
        }
    }
}
