"""What all operators share: reading tensors, and refusing bad ones."""

import numpy as np
import pytest
from aclnn import FLOATS, INVALID, NULL_POINTER, NZ, Refused, Tensor, f32
from arrays import assert_close, assert_only_written, poisoned, scattered


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("shape", [(), (0, 3), (70,), (3, 1, 5, 4)], ids=str)
def test_any_layout_is_read_and_written(op, rng, dtype, shape):
    x = scattered(rng, rng.normal(size=shape).astype(dtype))
    out = scattered(rng, poisoned(shape, dtype))
    op.Relu(x, out)
    assert_close(out, np.maximum(x.astype(float), 0))
    assert_only_written(out)


def test_a_null_tensor_is_named(op):
    with pytest.raises(Refused, match="aclnnReluGetWorkspaceSize.*out is null") as refusal:
        op.Relu(np.ones(3, f32), None)
    assert refusal.value.status == NULL_POINTER


def test_only_a_weight_may_be_marked_nz(op):
    with pytest.raises(Refused, match="self has format 29") as refusal:
        op.Relu(Tensor(np.ones(3, f32), format=NZ), poisoned(3, f32))
    assert refusal.value.status == INVALID


def test_a_shifted_output_is_refused_and_nothing_is_written(op):
    x = -np.ones(9, f32)
    with pytest.raises(Refused, match="out overlaps self"):
        op.Relu(x[:8], x[1:])
    assert (x == -1).all()
