/* Pinned memory that a queued copy or fill has yet to use. The host's own code touches it without
 * a call, so its pages are guarded: against writes for an upload, and altogether for a download.
 * A page that the copy shares with other bytes must stay open, as a system call on it would fail;
 * there a change is found by comparing, and a read is not. Guards are lifted while work runs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "check/rules.h"
#include "check/state.h"
#include "check/written.h"

/* Each synchronise costs two system calls for each loan that outlasts it. */
enum { MOST_LOANS = 256 };

/* Guarding takes up to 30 microseconds, and comparing a small upload far less. That finds a change
 * too, but not the line that made it, so it takes over once a buffer has been lent this often. */
enum { SMALL_UPLOAD = 64 * 1024, GUARDED_UPLOADS = 64 };

struct loan {
    struct unc_deed *deed; /* which its work holds */
    struct unc_region *region;
    char *from, *to;
    char *guard_from, *guard_to; /* whole pages, or both `to` */
    bool download, guarded, told;
    char *edges; /* the bytes before the guard and then those after it, or null */
};

static struct loan loans[MOST_LOANS];
static int loan_count;

static size_t head_of(const struct loan *loan) {
    return loan->guard_from - loan->from;
}

static size_t tail_of(const struct loan *loan) {
    return loan->guard_to < loan->to ? (size_t)(loan->to - loan->guard_to) : 0;
}

static bool meets(const struct loan *loan, const char *from, const char *to) {
    return loan->from < to && from < loan->to;
}

static void lift(struct loan *loan) {
    if (loan->guarded) {
        loan->guarded = false;
        unc_check_left_open();
        mprotect(loan->guard_from, loan->guard_to - loan->guard_from, PROT_READ | PROT_WRITE);
    }
}

void unc_loans_lift(void) {
    for (int i = 0; i < loan_count; i++) {
        lift(&loans[i]);
    }
}

/* Downloads last, as theirs is the stricter. */
void unc_loans_guard(void) {
    for (int i = 0; i < 2 * loan_count; i++) {
        struct loan *loan = &loans[i % loan_count];
        if (loan->download == (i >= loan_count) && !loan->guarded && !loan->told &&
            loan->guard_from < loan->guard_to) {
            loan->guarded = true;
            mprotect(loan->guard_from, loan->guard_to - loan->guard_from,
                     loan->download ? PROT_NONE : PROT_READ);
        }
    }
}

static void add(struct loan loan, bool may_poison) {
    size_t page = unc_page_size();
    bool to_end = loan.to == loan.region->base + loan.region->size;
    loan.guard_from = loan.from + -(uintptr_t)loan.from % page;
    loan.guard_to =
        to_end ? loan.to + -(uintptr_t)loan.to % page : loan.to - (uintptr_t)loan.to % page;
    bool compared = !loan.download && loan.to - loan.from <= SMALL_UPLOAD &&
                    loan.region->uploads++ >= GUARDED_UPLOADS;
    if (compared || loan.guard_from >= loan.guard_to) {
        loan.guard_from = loan.guard_to = loan.to;
    }
    for (int i = 0; i < loan_count; i++) {
        struct loan *other = &loans[i];
        if (other->from == loan.from && other->to == loan.to &&
            other->deed->lane == loan.deed->lane && other->download == loan.download &&
            !other->told) {
            other->deed = loan.deed; /* the later copy stands for both */
            return;
        }
    }
    if (loan_count == MOST_LOANS) {
        return;
    }
    /* A guard may reach past its loan, but only to the end of the allocation. */
    for (int i = 0; i < loan_count; i++) {
        if (meets(&loans[i], loan.from, loan.to)) {
            unc_loans_lift();
        }
    }
    if (loan.download && may_poison && !unc_history_touches(loan.from, loan.to)) {
        unc_poison(loan.from, loan.to - loan.from);
    }
    if (head_of(&loan) + tail_of(&loan) > 0) {
        loan.edges = unc_check_resize(NULL, head_of(&loan) + tail_of(&loan));
        memcpy(loan.edges, loan.from, head_of(&loan));
        memcpy(loan.edges + head_of(&loan), loan.guard_to, tail_of(&loan));
    }
    loans[loan_count++] = loan;
    unc_check_left_open();
}

void unc_loans_add(const struct unc_work *work, bool may_poison) {
    for (int i = 0; i < work->operand_count; i++) {
        const struct unc_operand *operand = &work->operands[i];
        struct unc_region *region = unc_region_find(operand->data);
        if (region && region->pinned && !region->freed && operand->bytes > 0) {
            add((struct loan){.deed = work->deed,
                              .region = region,
                              .from = operand->data,
                              .to = operand->data + operand->bytes,
                              .download = operand->use & UNC_USE_WRITE},
                may_poison && work->operand_count <= 2);
        }
    }
}

static void report(struct loan *loan, const struct unc_place *place, const char *deed) {
    char role[100];
    snprintf(role, sizeof role, "%s by %s", loan->download ? "written" : "read", loan->deed->name);
    loan->told = true;
    unc_report(
        &(struct unc_finding){
            .rule = &unc_host_race,
            .at = {{loan->download ? "touched by the host" : "written by the host", place},
                   {role, loan->deed->place},
                   {"allocated", loan->region->made_at}}},
        "the host %s of a %zu-byte pinned allocation, but nothing makes it wait for %s, "
        "which %s bytes %td to %td",
        deed, loan->region->size, unc_deed_text(loan->deed).text,
        loan->download ? "writes" : "reads", loan->from - loan->region->base,
        loan->to - loan->region->base - 1);
}

static void compare_edges(struct loan *loan) {
    size_t head = head_of(loan);
    if (memcmp(loan->edges, loan->from, head) == 0 &&
        memcmp(loan->edges + head, loan->guard_to, tail_of(loan)) == 0) {
        return;
    }
    const char *first = NULL;
    const char *last = NULL;
    for (size_t i = 0; i < head + tail_of(loan); i++) {
        const char *byte = i < head ? loan->from + i : loan->guard_to + (i - head);
        first = !first && *byte != loan->edges[i] ? byte : first;
        last = *byte != loan->edges[i] ? byte : last;
    }
    char deed[80];
    snprintf(deed, sizeof deed, "has changed bytes %td to %td", first - loan->region->base,
             last - loan->region->base);
    report(loan, NULL, deed);
}

void unc_loans_end(const struct unc_work *work) {
    int kept = 0;
    for (int i = 0; i < loan_count; i++) {
        struct loan *loan = &loans[i];
        if (loan->deed != work->deed) {
            loans[kept++] = *loan;
            continue;
        }
        if (loan->edges && !loan->told) {
            compare_edges(loan);
        }
        free(loan->edges);
    }
    loan_count = kept;
}

void unc_loans_excuse(const char *from, const char *to) {
    for (int i = 0; i < loan_count; i++) {
        if (!from || meets(&loans[i], from, to)) {
            free(loans[i].edges);
            loans[i].edges = NULL;
        }
    }
}

bool unc_loans_trap(const char *address, const struct unc_place *place) {
    struct loan *found = NULL;
    for (int i = 0; i < loan_count; i++) {
        struct loan *loan = &loans[i];
        if (loan->guarded && address >= loan->guard_from && address < loan->guard_to &&
            !(found && found->download)) {
            found = loan;
        }
    }
    if (found) {
        char deed[80];
        snprintf(deed, sizeof deed, "%s byte %td", found->download ? "touches" : "changes",
                 address - found->region->base);
        report(found, place, deed);
        lift(found);
    }
    return found != NULL;
}

void unc_loans_forget(void) {
    unc_loans_lift();
    loan_count = 0;
}
