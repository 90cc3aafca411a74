/* Sources in an `isa` folder are compiled once for each instruction set, with one of
 * UNC_BUILD_SCALAR, UNC_BUILD_AVX2, UNC_BUILD_AVX512 and UNC_BUILD_NEON defined. */
#ifndef UNC_BASE_ISA_H
#define UNC_BASE_ISA_H

#include "base/host.h"

/* The name that a global has in this compilation. */
#if defined(UNC_BUILD_AVX512)
#define UNC_ISA_NAME(name) name##_avx512
#elif defined(UNC_BUILD_AVX2)
#define UNC_ISA_NAME(name) name##_avx2
#elif defined(UNC_BUILD_NEON)
#define UNC_ISA_NAME(name) name##_neon
#else
#define UNC_ISA_NAME(name) name##_scalar
#endif

/* Declares every version of a global table, and picks the address of one. */
#if defined(UNC_WITHOUT_AVX2)
#define UNC_ISA_DECLARE(type, name) extern const type name##_scalar
#define UNC_ISA_PICK(isa, name) ((void)(isa), &name##_scalar)
#elif defined(UNC_WITHOUT_AVX512)
#define UNC_ISA_DECLARE(type, name) extern const type name##_scalar, name##_avx2
#define UNC_ISA_PICK(isa, name) ((isa) == UNC_ISA_AVX2 ? &name##_avx2 : &name##_scalar)
#elif defined(__x86_64__)
#define UNC_ISA_DECLARE(type, name) extern const type name##_scalar, name##_avx2, name##_avx512
#define UNC_ISA_PICK(isa, name)                                                                    \
    ((isa) == UNC_ISA_AVX512 ? &name##_avx512                                                      \
     : (isa) == UNC_ISA_AVX2 ? &name##_avx2                                                        \
                             : &name##_scalar)
#else
#define UNC_ISA_DECLARE(type, name) extern const type name##_scalar, name##_neon
#define UNC_ISA_PICK(isa, name) ((isa) == UNC_ISA_NEON ? &name##_neon : &name##_scalar)
#endif

#endif
