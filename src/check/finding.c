/* The sink of findings. Under `uncanny check`, UNCANNY_REPORT names a folder with two files that
 * all the program's processes share; tools/command/findings.c reads them.
 *
 *   counts    64-bit numbers: the processes that loaded the library, the findings so far, then how
 *             often each happened. It is mapped, so the last repeat before a kill is in it.
 *   findings  One record for each, appended by one write. Every field ends with a zero byte:
 *             number, rule, severity, sentence, cure, places; for each place its role and frames;
 *             for each frame a path, then a line or "0x" and an address.
 *
 * Without that folder, findings go to stderr. */
#include "check/finding.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/status.h"
#include "check/finding_place.h"
#include "check/finding_table.h"

enum { MOST_FINDINGS = (1 << 16) - 2 };

/* These count, and pair with nothing. */
struct counts {
    _Atomic uint64_t processes, findings, times[MOST_FINDINGS];
};

static struct counts own_counts, *counts = &own_counts;
static _Atomic uint64_t printed[2], surplus; /* by severity; times of those past the limit */
static char records_path[PATH_MAX];
static struct unc_table known; /* a finding's counter */

static const char *const severities[] = {"error", "warning"};

static void forget_printed(void) {
    printed[UNC_ERROR] = printed[UNC_WARNING] = 0;
}

__attribute__((constructor)) static void join_command(void) {
    pthread_atfork(NULL, NULL, forget_printed);
    const char *folder = secure_getenv("UNCANNY_REPORT");
    const char *check = getenv("UNCANNY_CHECK");
    if (!folder || !check || strcmp(check, "1") != 0) {
        return;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/counts", folder);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) {
        return; /* This process has outlived the command. */
    }
    if (lseek(file, 0, SEEK_END) == sizeof *counts) {
        void *shared = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (shared != MAP_FAILED) {
            counts = shared;
            counts->processes++;
            snprintf(records_path, sizeof records_path, "%s/findings", folder);
        }
    }
    close(file);
}

/* The lowest priority runs last: after the leaks have been reported. */
__attribute__((destructor(101))) static void print_count(void) {
    uint64_t errors = printed[UNC_ERROR];
    uint64_t warnings = printed[UNC_WARNING];
    if (errors + warnings) {
        dprintf(STDERR_FILENO,
                "uncanny: %" PRIu64 " error%s, %" PRIu64 " warning%s. For source lines, run "
                "`uncanny check -- PROGRAM`.\n",
                errors, errors == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s");
    }
}

static int places_of(const struct unc_finding *finding) {
    int count = 0;
    while (count < UNC_FINDING_PLACES && finding->at[count].role) {
        count++;
    }
    return count;
}

static uint64_t key_of(const struct unc_finding *finding) {
    uint64_t key = unc_hash(0, (uintptr_t)finding->rule);
    for (int i = 0; i < places_of(finding); i++) {
        key = unc_hash(key, (uintptr_t)finding->at[i].place);
    }
    return key;
}

static const char *cure_of(const struct unc_finding *finding) {
    const char *cure = finding->cure ? finding->cure : finding->rule->cure;
    return cure ? cure : "";
}

static void write_record(FILE *out, const struct unc_finding *finding, const char *sentence,
                         uint64_t number) {
    int places = 0;
    for (int i = 0; i < places_of(finding); i++) {
        places += finding->at[i].place != NULL;
    }
    fprintf(out, "%" PRIu64 "%c%s%c%s%c%s%c%s%c%d%c", number, 0, finding->rule->name, 0,
            severities[finding->rule->severity], 0, sentence, 0, cure_of(finding), 0, places, 0);
    for (int i = 0; i < places_of(finding); i++) {
        const struct unc_place *place = finding->at[i].place;
        if (place) {
            fprintf(out, "%s%c%d%c", finding->at[i].role, 0, place->depth, 0);
        }
        for (int k = 0; place && k < place->depth; k++) {
            fprintf(out, place->line ? "%s%c%" PRIuPTR "%c" : "%s%c0x%" PRIxPTR "%c",
                    place->frames[k].path, 0,
                    place->line ? (uintptr_t)place->line : place->frames[k].address, 0);
        }
    }
}

static void write_text(FILE *out, const struct unc_finding *finding, const char *sentence) {
    fprintf(out, "uncanny: %s: %s [%s]\n", severities[finding->rule->severity], sentence,
            finding->rule->name);
    for (int i = 0; i < places_of(finding); i++) {
        const struct unc_place *place = finding->at[i].place;
        if (place && place->line) {
            fprintf(out, "  %s at %s:%d\n", finding->at[i].role, place->frames[0].path,
                    place->line);
        } else if (place) {
            fprintf(out, "  %s at %s+0x%" PRIxPTR "\n", finding->at[i].role, place->frames[0].path,
                    place->frames[0].address);
        }
    }
    fprintf(out, "  cure: %s\n", cure_of(finding));
}

/* One write, so that processes and threads do not interleave. */
static bool send(int file, bool as_record, const struct unc_finding *finding, const char *sentence,
                 uint64_t number) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    if (!out) {
        return false;
    }
    if (as_record) {
        write_record(out, finding, sentence, number);
    } else {
        write_text(out, finding, sentence);
    }
    bool sent = fclose(out) == 0 && write(file, bytes, size) == (ssize_t)size;
    free(bytes);
    return sent;
}

static void publish(const struct unc_finding *finding, const char *sentence, uint64_t number) {
    /* Opened each time, since programs close descriptors that are not theirs. */
    int file = *records_path ? open(records_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file < 0 || !send(file, true, finding, sentence, number)) {
        send(STDERR_FILENO, false, finding, sentence, number);
        printed[finding->rule->severity]++;
    }
    if (file >= 0) {
        close(file);
    }
}

bool unc_repeats(const struct unc_finding *finding) {
    _Atomic uint64_t *times = unc_table_find(&known, key_of(finding));
    if (times) {
        atomic_fetch_add_explicit(times, finding->times ? finding->times : 1, memory_order_relaxed);
    }
    return times != NULL;
}

void unc_report(const struct unc_finding *finding, const char *format, ...) {
    if (unc_repeats(finding)) {
        return;
    }
    int saved = errno;
    uint64_t number = counts->findings++;
    _Atomic uint64_t *times = number < MOST_FINDINGS ? &counts->times[number] : &surplus;
    bool first = unc_table_add(&known, key_of(finding), (void *)times) == (void *)times;
    /* A number that loses a race between threads keeps a count of 0, and has no record. */
    if ((!unc_repeats(finding) || first) && number < MOST_FINDINGS) {
        char sentence[UNC_MESSAGE_MAX];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(sentence, sizeof sentence, format, arguments);
        va_end(arguments);
        publish(finding, sentence, number);
    }
    errno = saved;
}
