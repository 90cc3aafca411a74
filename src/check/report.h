/* The way from a program's processes to the `uncanny` command that started it. A variable names a
 * folder with two files, which tools/command/channel.c makes and reads:
 *
 *   counters  64-bit numbers: the processes that joined, the counters handed out, then those. It is
 *             mapped, so the last addition before a kill is in it, and forks share it.
 *   records   Appended one write at a time. Each is a list of fields that end with a zero byte. */
#ifndef UNC_CHECK_REPORT_H
#define UNC_CHECK_REPORT_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UNC_COUNTERS = (1 << 16) - 2 };

/* These count, and pair with nothing. */
struct unc_counters {
    _Atomic uint64_t processes, taken, values[UNC_COUNTERS];
};

struct unc_channel {
    struct unc_counters *counters; /* null unless it is open */
    char records[PATH_MAX];
};

/* Leaves the channel shut if the variable is unset, or the command has ended. */
void unc_channel_open(struct unc_channel *channel, const char *variable);

bool unc_channel_send(const struct unc_channel *channel, const char *record, size_t size);

#endif
