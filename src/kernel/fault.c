/* Stopping a kernel that has broken a rule. Every stop passes through here, so this is the place
 * for a debugger's breakpoint: the user's frames are still on the stack. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel/block.h"

enum { SENTENCE_MAX = UNC_MESSAGE_MAX / 2 };

void uncannyKernelFault(const struct uncannyCall *call, const char *format, ...) {
    char sentence[SENTENCE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    struct unc_core *core = (struct unc_core *)unc_running_unit;
    if (!core) {
        fprintf(stderr, "uncanny: %s at %s:%d: %s.\n", call->name, call->file, call->line,
                sentence);
        abort();
    }
    unc_core_stop(core, core->hangs ? UNC_KERNEL_HANG : UNC_KERNEL_FAULT, call, sentence);
}

void unc_blame(enum unc_kernel_rule rule, bool hangs) {
    struct unc_core *core = (struct unc_core *)unc_running_unit;
    if (core) {
        core->broken = rule;
        core->hangs = hangs;
    }
}
