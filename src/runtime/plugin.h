/* The CUDA plug-in. It is opened at the first request and never closed. */
#ifndef UNC_RUNTIME_PLUGIN_H
#define UNC_RUNTIME_PLUGIN_H

#include "prim/accelerator.h"

/* Null until it is opened, and then never changed. */
extern const struct unc_accelerator *unc_accelerator;

/* Locked. Opens and starts it, or says which of the plug-in, a driver and a GPU is missing. */
unc_status unc_plugin_start(int *gpus, uint64_t *memory);

/* Opens another plug-in from the library's own folder, as dlopen does. */
void *unc_plugin_open_beside(const char *file);

#endif
