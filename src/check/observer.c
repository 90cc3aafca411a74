#include "check/observer.h"

atomic_bool unc_observing, unc_checking;

static _Thread_local struct unc_work *current;

struct unc_work *unc_work_current(void) {
    return current;
}
