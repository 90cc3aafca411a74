/* Exported: operators over sliding windows. */
#include <aclnnop/aclnn_avgpool2d.h>
#include <aclnnop/aclnn_convolution.h>
#include <aclnnop/aclnn_im2col.h>
#include <aclnnop/aclnn_max_pool.h>

#include "api/aclnn/integers.h"
#include "ops/convolution.h"
#include "ops/matmul.h"
#include "ops/window.h"

static void require_within(struct unc_call *call, const char *name, int64_t value, int64_t most) {
    if (call->status == UNC_OK) {
        call->status = unc_require_within(name, value, 0, most);
    }
}

aclnnStatus aclnnIm2colGetWorkspaceSize(const aclTensor *self, const aclIntArray *kernelSize,
                                        const aclIntArray *dilation, const aclIntArray *padding,
                                        const aclIntArray *stride, aclTensor *out,
                                        uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    struct unc_window_lists lists;
    lists.size = UNC_LIST(&call, kernelSize);
    lists.dilation = UNC_LIST(&call, dilation);
    lists.padding = UNC_LIST(&call, padding);
    lists.stride = UNC_LIST(&call, stride);
    return UNC_END(&call, unc_op_unfold(call.plan, &call.at[1], &call.at[0], &lists));
}
UNC_SECOND_PHASE(aclnnIm2col)

aclnnStatus aclnnAvgPool2dGetWorkspaceSize(const aclTensor *self, const aclIntArray *kernelSize,
                                           const aclIntArray *strides, const aclIntArray *paddings,
                                           bool ceilMode, bool countIncludePad,
                                           int64_t divisorOverride, int8_t cubeMathType,
                                           aclTensor *out, uint64_t *workspaceSize,
                                           aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    struct unc_window_lists lists = {0};
    lists.size = UNC_LIST(&call, kernelSize);
    lists.stride = UNC_LIST(&call, strides);
    lists.padding = UNC_LIST(&call, paddings);
    require_within(&call, "cubeMathType", cubeMathType, 3);
    return UNC_END(&call, unc_op_average_pool(call.plan, &call.at[1], &call.at[0], &lists, ceilMode,
                                              countIncludePad, divisorOverride));
}
UNC_SECOND_PHASE(aclnnAvgPool2d)

aclnnStatus aclnnMaxPoolGetWorkspaceSize(const aclTensor *self, const aclIntArray *kernelShape,
                                         const aclIntArray *strides, int64_t autoPad,
                                         const aclIntArray *pads, const aclIntArray *dilations,
                                         int64_t ceilMode, aclTensor *out, uint64_t *workspaceSize,
                                         aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    struct unc_window_lists lists;
    lists.size = UNC_LIST(&call, kernelShape);
    lists.stride = UNC_LIST(&call, strides);
    lists.padding = UNC_LIST(&call, pads);
    lists.dilation = UNC_LIST(&call, dilations);
    require_within(&call, "autoPad", autoPad, 0);
    return UNC_END(&call,
                   unc_op_max_pool(call.plan, &call.at[1], &call.at[0], &lists, ceilMode != 0));
}
UNC_SECOND_PHASE(aclnnMaxPool)

aclnnStatus aclnnConvolutionGetWorkspaceSize(const aclTensor *input, const aclTensor *weight,
                                             const aclTensor *bias, const aclIntArray *stride,
                                             const aclIntArray *padding,
                                             const aclIntArray *dilation, bool transposed,
                                             const aclIntArray *outputPadding, int64_t groups,
                                             aclTensor *output, int8_t cubeMathType,
                                             uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(input), UNC_IN(weight), UNC_IN_OR_NULL(bias), UNC_OUT(output));
    struct unc_convolution settings = {.transposed = transposed, .groups = groups};
    settings.stride = UNC_LIST(&call, stride);
    settings.padding = UNC_LIST(&call, padding);
    settings.dilation = UNC_LIST(&call, dilation);
    settings.output_padding = unc_call_list(&call, outputPadding, "outputPadding", transposed);
    if (call.status == UNC_OK) {
        call.status = unc_apply_cube_math(call.plan, cubeMathType, &call.at[0], &call.at[1]);
    }
    return UNC_END(&call, unc_op_convolve(call.plan, &call.at[3], &call.at[0], &call.at[1],
                                          &call.at[2], &settings));
}
UNC_SECOND_PHASE(aclnnConvolution)
