/* Rules that are broken on request, with any text. They are built, with the sink, into a library
 * that stands in for Uncanny's. */
#ifndef TESTS_COMMAND_RULES_H
#define TESTS_COMMAND_RULES_H

#ifdef __cplusplus
extern "C" {
#endif

const void *take_place(void);

/* The error "spill", with a second place unless `earlier` is null. */
void spill(const char *text, const void *earlier);

/* The warning "smell", at a line of a file, or nowhere if that is null. */
void smell(const char *file, int line);

/* From now on a segmentation fault is the error "trap", and then ends the process. */
void report_faults(void);

#ifdef __cplusplus
}
#endif

#endif
