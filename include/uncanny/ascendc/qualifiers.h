/* The words that the vendor's compiler knows without any header. One address space serves all. */
#ifndef UNCANNY_ASCENDC_QUALIFIERS_H
#define UNCANNY_ASCENDC_QUALIFIERS_H

#include <stdint.h>

#ifndef __aicore__
#define __aicore__
#endif
#ifndef __global__
#define __global__
#endif
#define __host__
#define __vector__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__

#ifndef GM_ADDR
#define GM_ADDR __gm__ uint8_t *
#endif

/* Kernels choose code by these, so they describe an Atlas A2 unless the build says otherwise. */
#ifndef __CCE_AICORE__
#define __CCE_AICORE__ 220
#endif
#ifndef __NPU_ARCH__
#define __NPU_ARCH__ 2201
#endif

#endif
