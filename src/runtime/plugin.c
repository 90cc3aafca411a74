#include "runtime/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct unc_accelerator *unc_accelerator;

static const struct unc_services services = {UNC_VERSION, unc_explain};

/* Found at load, since the loader's name may be relative to a folder that the program leaves. */
static char folder[PATH_MAX];

__attribute__((constructor)) static void find_folder(void) {
    Dl_info self;
    if (dladdr(&services, &self) && realpath(self.dli_fname, folder)) {
        *strrchr(folder, '/') = '\0';
    }
}

void *unc_plugin_open_beside(const char *file) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static unc_status open_plugin(void) {
    const char *path = secure_getenv("UNCANNY_CUDA_PLUGIN");
    bool given = path && *path;
    path = given ? path : "libuncanny_cuda.so";
    void *library = given ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : unc_plugin_open_beside(path);
    if (!library) {
        return unc_fail(UNC_GPU,
                        "there is no CUDA plug-in: %.600s; it is built with the SDK where nvcc is "
                        "found",
                        dlerror());
    }
    unc_plug_in *entry = (unc_plug_in *)dlsym(library, UNC_PLUG_IN);
    unc_accelerator = entry ? entry(&services) : NULL;
    if (!unc_accelerator) {
        dlclose(library);
        return unc_fail(UNC_GPU, "%.600s is not the CUDA plug-in of Uncanny " UNC_VERSION, path);
    }
    return UNC_OK;
}

unc_status unc_plugin_start(int *gpus, uint64_t *memory) {
    UNC_TRY(unc_accelerator ? UNC_OK : open_plugin());
    return unc_accelerator->start(gpus, memory);
}
