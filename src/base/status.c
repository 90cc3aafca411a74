#include "base/status.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECENT_MAX = 4 * UNC_MESSAGE_MAX };

static _Thread_local char pending[UNC_MESSAGE_MAX];
static _Thread_local char recent[RECENT_MAX];
static _Thread_local char taken[RECENT_MAX];

void unc_explain(const char *format, ...) {
    char sentence[UNC_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    memcpy(pending, sentence, strlen(sentence) + 1);
}

const char *unc_pending(void) {
    return pending;
}

void unc_publish(const char *call, int code) {
    char line[UNC_MESSAGE_MAX + 128];
    if (code) {
        snprintf(line, sizeof line, "%.80s: %s (status %d)\n", call, pending, code);
    } else {
        snprintf(line, sizeof line, "%.80s: %s\n", call, pending);
    }
    fprintf(stderr, "uncanny: %s", line);

    /* The oldest messages make room, a whole line at a time. */
    size_t length = strlen(line);
    size_t kept = strlen(recent);
    if (length + kept >= RECENT_MAX) {
        const char *last = memrchr(recent, '\n', RECENT_MAX - 1 - length);
        kept = last ? (size_t)(last - recent) + 1 : 0;
    }
    memmove(recent + length, recent, kept);
    memcpy(recent, line, length);
    recent[length + kept] = '\0';
}

const char *unc_take_recent(void) {
    size_t length = strlen(recent);
    if (length == 0) {
        return NULL;
    }
    memcpy(taken, recent, length);
    taken[length - 1] = '\0';
    recent[0] = '\0';
    return taken;
}

/* A program with C++ names has loaded the C++ library, which this one does not link. */
static char *demangle(const char *symbol) {
    char *(*decode)(const char *symbol, char *buffer, size_t *size, int *status);
    *(void **)&decode = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    int status;
    return decode && strncmp(symbol, "_Z", 2) == 0 ? decode(symbol, NULL, NULL, &status) : NULL;
}

struct unc_text unc_site_text(const void *address) {
    struct unc_text site;
    Dl_info found;
    if (!dladdr(address, &found) || !found.dli_fname) {
        snprintf(site.text, sizeof site.text, "%p", address);
        return site;
    }
    const char *slash = strrchr(found.dli_fname, '/');
    const char *file = slash ? slash + 1 : found.dli_fname;
    /* One byte back from a return address is still the call's own line. */
    size_t offset = (uintptr_t)address - (uintptr_t)found.dli_fbase - 1;
    if (found.dli_sname) {
        char *readable = demangle(found.dli_sname);
        const char *name = readable ? readable : found.dli_sname;
        snprintf(site.text, sizeof site.text, "%.80s (%.80s+0x%zx)", name, file, offset);
        free(readable);
    } else {
        snprintf(site.text, sizeof site.text, "%.160s+0x%zx", file, offset);
    }
    return site;
}
