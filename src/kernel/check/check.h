/* What the blocks tell the checker. A checked launch runs all its blocks on one thread, in a fixed
 * order, so its findings are the same on every run and its state needs no lock. Call a function
 * that takes a watch only if the core has one, and only once the operands have passed the checks of
 * the default mode. */
#ifndef UNC_KERNEL_CHECK_CHECK_H
#define UNC_KERNEL_CHECK_CHECK_H

#include "kernel/check/rules.h"
#include "kernel/kernel.h"

struct unc_audit; /* the checker's state for a launch */
struct unc_watch; /* and for a core */
struct unc_core;
struct unc_run;
struct unc_instruction;

/* The values of pipe_t. */
enum unc_pipe_name {
    UNC_PIPE_S,
    UNC_PIPE_V,
    UNC_PIPE_M,
    UNC_PIPE_MTE1,
    UNC_PIPE_MTE2,
    UNC_PIPE_MTE3,
    UNC_PIPE_ALL,
    UNC_PIPE_FIX
};

/* The ways to reach global memory. The vendor's routines, such as Matmul, order their own pipes. */
enum unc_route { UNC_BY_COPY, UNC_BY_SCALAR, UNC_BY_ROUTINE };

/* `count` runs of `bytes`, whose starts are `step` apart. */
struct unc_runs {
    const char *start;
    uint64_t bytes, step, count;
};

/* audit.c. Beginning and attaching fail for want of memory. A core keeps its watch when idle. */
struct unc_audit *unc_audit_begin(struct unc_run *run);
void unc_audit_end(struct unc_audit *audit);
bool unc_watch_attach(struct unc_audit *audit, struct unc_core *core);
void unc_watch_free(struct unc_watch *watch);
void unc_check_block_begin(struct unc_watch *watch);
void unc_check_block_end(struct unc_watch *watch);
void unc_check_atomic_mode(struct unc_watch *watch, const struct uncannyCall *call);

/* report.c: a block count that refuses a launch, and a fault that stops a kernel. */
void unc_check_refusal(const struct uncannyCall *launch, const char *sentence);
void unc_check_stop(enum unc_kernel_rule rule, const struct uncannyCall *call, const char *subject,
                    const char *sentence);

/* pipes.c. A flag is heard of before its count changes. */
void unc_check_flag(struct unc_watch *watch, const struct uncannyCall *call, bool set, int from,
                    int to, int id);
void unc_check_drain(struct unc_watch *watch);

/* queues.c */
enum unc_queue_step { UNC_BUFFER_MADE, UNC_ALLOCATED, UNC_ENQUEUED, UNC_DEQUEUED, UNC_FREED };
void unc_check_buffer(struct unc_watch *watch, const struct uncannyCall *call,
                      const struct uncannyBuffer *buffer, enum unc_queue_step step);

/* cores.c. A channel is a barrier's round, or a signal: what is sent on it precedes what follows a
 * later receipt. A flag between cores is heard of once it has been counted. */
void unc_check_send(struct unc_watch *watch, const struct uncannyCall *call, uintptr_t channel);
void unc_check_receive(struct unc_watch *watch, uintptr_t channel);
void unc_check_core_set(struct unc_watch *watch, const struct uncannyCall *call, int mode, int id);
void unc_check_core_wait(struct unc_watch *watch, int id);

/* copies.c */
void unc_check_copy_in(struct unc_watch *watch, const struct uncannyCall *call,
                       struct uncannyLocal target, struct uncannyGlobal source,
                       const struct uncannyCopy *copy);
void unc_check_copy_out(struct unc_watch *watch, const struct uncannyCall *call,
                        struct uncannyGlobal target, struct uncannyLocal source,
                        const struct uncannyCopy *copy);
void unc_check_copy_within(struct unc_watch *watch, const struct uncannyCall *call,
                           struct uncannyLocal target, struct uncannyLocal source,
                           const struct uncannyCopy *copy);

/* A routine reads or writes global memory, or writes on the chip if `buffer` is not null. */
enum unc_verb { UNC_READS, UNC_WRITES, UNC_COMBINES };
void unc_check_routine(struct unc_watch *watch, const struct uncannyCall *call,
                       const struct uncannyBuffer *buffer, struct unc_runs runs, int type,
                       enum unc_verb access);

/* scalars.c: these come before the access. */
void unc_check_local_use(struct unc_watch *watch, const struct uncannyCall *call,
                         struct uncannyLocal place, size_t bytes, struct uncannyUse use,
                         uint64_t bits);
void unc_check_global_use(struct unc_watch *watch, const struct uncannyCall *call, const char *data,
                          size_t bytes, struct uncannyUse use, uint64_t bits);

/* Finds out what became of a global element that was handed out by reference. A block does this
 * before it lets others run. */
void unc_check_settle(struct unc_watch *watch);

/* vector.c: runs the instruction by `perform`, checks it, and gives its result. */
typedef uint64_t (*unc_performer)(const struct unc_instruction *instruction);
uint64_t unc_check_instruction(struct unc_watch *watch, const struct unc_instruction *instruction,
                               unc_performer perform);

#endif
