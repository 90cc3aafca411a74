/* Boxes: the pieces into which an element-wise primitive's space is cut. */
#ifndef UNC_CPU_MAP_BOX_H
#define UNC_CPU_MAP_BOX_H

#include "cpu/map/program.h"

/* Outermost axis first. Strides are in bytes; an iota's data and strides are its numbers. */
struct unc_box {
    int rank;
    int64_t extent[UNC_MAX_RANK];
    const int64_t (*stride)[UNC_MAX_RANK]; /* by operand */
    char *data[UNC_SPACE_OPERANDS];
    int64_t ahead[UNC_SPACE_OPERANDS]; /* to the same place in the box that is likely next */
    const uint8_t *buffer;             /* of each operand, if the box is staged */
    bool stream;
};

/* Bytes for all the buffers of a staged box. Each has room for elements of the widest operand. */
enum { UNC_BOX_ROOM = 32 * 1024 };

/* Numbers each operand's buffer, and gives their count. */
int unc_box_buffers(const struct unc_bound_program *bound, uint8_t *buffer);

/* For a plain copy whose last axis is consecutive in both operands. */
void unc_box_copy_rows(const struct unc_bound_program *bound, const struct unc_box *box);

/* For a box whose last axis is consecutive in every operand that is not uniform. */
void unc_box_run_by_rows(const struct unc_bound_program *bound, struct unc_tiles *tiles,
                         const struct unc_box *box);

/* For any box that fits: scattered operands pass through dense buffers. */
void unc_box_run_staged(const struct unc_bound_program *bound, struct unc_tiles *tiles,
                        const struct unc_box *box);

#endif
