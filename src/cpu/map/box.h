/* Boxes: the pieces into which an element-wise primitive's space is cut. */
#ifndef UNC_CPU_MAP_BOX_H
#define UNC_CPU_MAP_BOX_H

#include "cpu/map/dense.h"

/* Outermost axis first. Steps are in bytes. */
struct unc_box {
    int rank;
    int64_t extent[UNC_MAX_RANK];
    const int64_t (*step)[UNC_MAX_RANK]; /* by operand */
    char *data[UNC_SPACE_OPERANDS];
    int64_t ahead[UNC_SPACE_OPERANDS]; /* to the same place in the box that is likely next */
    bool stream;
};

/* The most bytes of one operand in a staged box of up to two; more operands have half as many. */
enum { UNC_BOX_STAGE = 16 * 1024 };

/* For a box whose last axis is consecutive in every operand. */
void unc_box_apply_by_rows(const struct unc_map_dense *dense, const struct unc_box *box);

/* For any box that fits: scattered operands pass through dense buffers. */
void unc_box_apply_staged(const struct unc_map_dense *dense, const struct unc_box *box);

#endif
