/* The file of a timeline: a JSON array of Trace Event Format, which all processes that are alive
 * together share. The first of them empties it, and the last adds the closing bracket, which the
 * format lets a crash leave out. Nothing is buffered. */
#ifndef UNC_CHECK_TIMELINE_FILE_H
#define UNC_CHECK_TIMELINE_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/status.h"

/* Opens, keeps or closes the file, as UNCANNY_TRACE now says. */
unc_status unc_trace_open(void);

bool unc_trace_is_open(void);

/* Appends events, each of which starts with a comma. */
void unc_trace_append(const char *events, size_t size);

#endif
