/* What a place holds, for the code that publishes it. */
#ifndef UNC_CHECK_FINDING_PLACE_H
#define UNC_CHECK_FINDING_PLACE_H

#include "check/finding.h"

enum { UNC_PLACE_FRAMES = 10 };

/* Frames are tied to their files at once: a library may be closed before its leak is reported. */
struct unc_place {
    int line; /* with one frame, whose path is a source file; 0 for a call stack */
    int depth;
    struct {
        char *path;
        uintptr_t address; /* as addr2line takes it */
    } frames[UNC_PLACE_FRAMES];
};

#endif
