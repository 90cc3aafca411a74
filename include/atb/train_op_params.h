// Callers include this by habit. No training operation is implemented, so it declares none.
#ifndef UNCANNY_ATB_TRAIN_OP_PARAMS_H
#define UNCANNY_ATB_TRAIN_OP_PARAMS_H

#include "types.h"

#endif
