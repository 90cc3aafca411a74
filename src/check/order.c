#include "check/order.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/checker.h"
#include "check/state.h"

/* Epochs only grow, so a lane can pass to a new stream once the host knows that its own has ended.
 */
struct lane {
    int stream; /* the observer's number; 0 if the lane is the host's, or free */
    int label;
    bool blind;
    uint64_t epoch;
    struct unc_clock *clock;
    struct unc_deed *first_veiled, *last_veiled;
};

static struct lane *lanes;
static int lane_count;
static uint64_t last_epoch;

/* Records that are waited for and not yet made, and all that came before those made since. */
static int awaited;
static struct unc_clock *awaited_clock;

static _Thread_local const struct unc_deed *callback_here;

static uint64_t epoch_in(const struct unc_clock *clock, int lane) {
    return clock && lane < clock->count ? clock->epochs[lane] : 0;
}

static struct unc_clock *hold(struct unc_clock *clock) {
    if (clock) {
        clock->holders++;
    }
    return clock;
}

void unc_clock_drop(struct unc_clock *clock) {
    if (clock && --clock->holders == 0) {
        free(clock);
    }
}

static struct unc_clock *joined(const struct unc_clock *a, const struct unc_clock *b) {
    struct unc_clock *clock = unc_check_resize(NULL, sizeof *clock + lane_count * sizeof(uint64_t));
    *clock = (struct unc_clock){1, lane_count};
    for (int i = 0; i < lane_count; i++) {
        clock->epochs[i] = epoch_in(a, i) > epoch_in(b, i) ? epoch_in(a, i) : epoch_in(b, i);
    }
    return clock;
}

/* A lane keeps its very clock unless there is news of another, so that deeds can be seen alike. */
static void learn(int lane, const struct unc_clock *news) {
    struct unc_clock *old = lanes[lane].clock;
    for (int i = 0; news && i < news->count; i++) {
        if (i != lane && news->epochs[i] > epoch_in(old, i)) {
            lanes[lane].clock = joined(old, news);
            unc_clock_drop(old);
            return;
        }
    }
}

static void learn_through(int lane, const struct unc_clock *before, int source, uint64_t epoch) {
    struct unc_clock *clock = joined(before, NULL);
    clock->epochs[source] = epoch;
    learn(lane, clock);
    unc_clock_drop(clock);
}

static int add_lane(void) {
    lanes = unc_check_resize(lanes, (lane_count + 1) * sizeof *lanes);
    lanes[lane_count] = (struct lane){0};
    return lane_count++;
}

int unc_lane_count(void) {
    return lane_count ? lane_count : add_lane() + 1;
}

/* With 0, a free one. */
static int lane_of(int stream) {
    int lane = 1;
    while (lane < unc_lane_count() && lanes[lane].stream != stream) {
        lane++;
    }
    return lane < lane_count ? lane : add_lane();
}

void unc_lane_open(int stream, bool is_default) {
    int lane = lane_of(0);
    lanes[lane].stream = stream;
    lanes[lane].label = is_default ? UNC_DEFAULT_STREAM : stream;
}

void unc_lane_close(int stream) {
    int lane = lane_of(stream);
    learn_through(UNC_HOST_LANE, lanes[lane].clock, lane, lanes[lane].epoch);
    lanes[lane].stream = 0;
}

struct unc_deed *unc_deed_new(int stream, const char *name, bool veiled) {
    int index = stream == UNC_HOST && unc_lane_count() ? UNC_HOST_LANE : lane_of(stream);
    struct lane *lane = &lanes[index];
    if (index != UNC_HOST_LANE) {
        learn(index, lanes[UNC_HOST_LANE].clock);
    }
    struct unc_deed *deed = unc_check_resize(NULL, sizeof *deed);
    *deed = (struct unc_deed){.holders = 1,
                              .lane = index,
                              .stream = lane->label,
                              .epoch = lane->epoch = ++last_epoch,
                              .clock = hold(lane->clock),
                              .blind = lane->blind,
                              .veiled = veiled};
    memcpy(deed->name, name, strnlen(name, sizeof deed->name - 1));
    if (veiled) {
        *(lane->first_veiled ? &lane->last_veiled->next_veiled : &lane->first_veiled) = deed;
        lane->last_veiled = deed;
    } else if (stream == UNC_HOST && callback_here) {
        deed->lane = callback_here->lane;
        deed->epoch = callback_here->epoch;
    }
    return deed;
}

void unc_deed_drop(struct unc_deed *deed) {
    if (--deed->holders == 0) {
        unc_clock_drop(deed->clock);
        free(deed);
    }
}

/* It is a stream's first; but the host's threads end their work in any order. */
void unc_deed_unveil(struct unc_deed *deed) {
    struct lane *lane = &lanes[deed->lane];
    struct unc_deed *before = NULL;
    for (struct unc_deed *next = lane->first_veiled; next != deed; next = next->next_veiled) {
        before = next;
    }
    *(before ? &before->next_veiled : &lane->first_veiled) = deed->next_veiled;
    lane->last_veiled = deed->next_veiled ? lane->last_veiled : before;
    deed->veiled = false;
}

struct unc_text unc_deed_text(const struct unc_deed *deed) {
    struct unc_text out;
    if (deed->stream > 0) {
        snprintf(out.text, sizeof out.text, "%s on stream %d", deed->name, deed->stream);
    } else {
        snprintf(out.text, sizeof out.text, "%s%s", deed->name,
                 deed->stream == UNC_HOST ? "" : " on the default stream");
    }
    return out;
}

uint64_t unc_deed_knows(const struct unc_deed *deed, int lane) {
    return lane == UNC_HOST_LANE ? deed->epoch : epoch_in(deed->clock, lane);
}

bool unc_deeds_ordered(const struct unc_deed *a, const struct unc_deed *b) {
    return a->lane == b->lane || unc_deed_knows(a, b->lane) >= b->epoch ||
           unc_deed_knows(b, a->lane) >= a->epoch;
}

uint64_t unc_lane_settled(int lane) {
    uint64_t epoch = lane == UNC_HOST_LANE ? last_epoch : epoch_in(lanes->clock, lane);
    for (int i = 0; i < lane_count; i++) {
        const struct unc_deed *veiled = i == lane ? NULL : lanes[i].first_veiled;
        if (veiled && unc_deed_knows(veiled, lane) < epoch) {
            epoch = unc_deed_knows(veiled, lane);
        }
    }
    return epoch;
}

uint64_t unc_first_veiled(int except) {
    uint64_t epoch = UINT64_MAX;
    for (int i = 0; i < lane_count; i++) {
        if (i != except && lanes[i].first_veiled && lanes[i].first_veiled->epoch < epoch) {
            epoch = lanes[i].first_veiled->epoch;
        }
    }
    return epoch;
}

void unc_order_mark(struct unc_mark *mark) {
    int lane = lane_of(mark->stream);
    mark->clock = joined(lanes[lane].clock, NULL);
    mark->clock->epochs[lane] = lanes[lane].epoch;
    mark->blind = lanes[lane].blind;
}

void unc_order_follow(int stream, const struct unc_mark *mark) {
    int lane = stream == UNC_HOST ? UNC_HOST_LANE : lane_of(stream);
    learn(lane, mark->clock);
    if (mark->blind) {
        learn(lane, awaited_clock);
        lanes[lane].blind |= lane != UNC_HOST_LANE && awaited > 0;
    }
}

void unc_check_await(int stream, bool first) {
    UNC_HOLD_CHECK_LOCK;
    int lane = lane_of(stream);
    lanes[lane].blind = true;
    awaited += first;
}

void unc_check_awaited(const struct unc_mark *mark) {
    UNC_HOLD_CHECK_LOCK;
    struct unc_clock *old = awaited_clock;
    awaited_clock = joined(old, mark->clock);
    unc_clock_drop(old);
    awaited--;
    for (int lane = 0; lane < lane_count; lane++) {
        learn(lane, lanes[lane].blind ? awaited_clock : NULL);
        lanes[lane].blind &= awaited > 0;
    }
}

/* A callback may wake any thread, so the whole host learns that its stream has come this far. */
void unc_order_enter(struct unc_deed *callback) {
    callback_here = callback;
    if (callback) {
        learn_through(UNC_HOST_LANE, callback->clock, callback->lane, callback->epoch);
    }
}

void unc_order_forget(void) {
    lanes = NULL;
    awaited_clock = NULL;
    lane_count = awaited = 0;
    callback_here = NULL;
}
