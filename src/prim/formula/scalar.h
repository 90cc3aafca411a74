/* How a formula on plain numbers is declared, with or without the vocabulary of vectors. */
#ifndef UNC_PRIM_FORMULA_SCALAR_H
#define UNC_PRIM_FORMULA_SCALAR_H

#ifdef VEC_INLINE
#define FORMULA_SCALAR VEC_INLINE
#else
#define FORMULA_SCALAR static inline
#endif

#endif
