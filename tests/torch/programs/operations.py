"""uncanny.atb on the device's own tensors."""

import threading

import operation_test
import torch
from common import assert_near, raises
from uncanny import atb


def check_it_follows_the_current_stream_and_device():
    linear = atb.Operation("LinearOperation", {"hasBias": False})
    x, weight = torch.randn(300, 200), torch.randn(300, 50)
    for device in "npu:0", "npu:1":
        a, b = x.to(device), weight.to(device)
        torch.npu.synchronize(device)
        with torch.npu.stream(torch.npu.Stream(device)):
            (y,) = linear((a * 2).T, b.T)
            assert y.device == a.device
            assert_near(y + 1, 2 * x.T @ weight + 1)
    assert torch.npu.current_device() == 0
    with raises("input 1 is on npu:0", kind=ValueError):
        linear(a, x.npu())


def check_a_new_thread_may_call_it():
    x, found = torch.ones(3).npu(), []
    thread = threading.Thread(
        target=lambda: found.extend(atb.Operation("Elewise", {"elewiseType": 5})(x))
    )
    thread.start()
    thread.join()
    assert found[0].tolist() == [-1, -1, -1]


def check_caches_and_lengths():
    q, k, v = (torch.randn(n, 2, 16) for n in (1, 3, 3))
    keys, values = torch.zeros(2, 2, 2, 16).npu(), torch.zeros(2, 2, 2, 32).npu()[..., :16]
    slots, table = torch.tensor([2, 3, 0]).int().npu(), torch.tensor([[1, 0]]).int().npu()
    assert atb.Operation("ReshapeAndCache")(k.npu(), v.npu(), keys, values, slots)[1] is values
    attend = atb.Operation("PagedAttention", {"headNum": 2, "qkScale": 0.25})
    heads_first = (each.transpose(0, 1) for each in (q, k, v))
    expected = torch.nn.functional.scaled_dot_product_attention(*heads_first).transpose(0, 1)
    for lengths in [3], torch.tensor([3]).int(), torch.tensor([3]).int().npu():
        assert_near(attend(q.npu(), keys, values, table, lengths)[0], expected)


def check_a_golden_test():
    class Test(operation_test.OperationTest):
        def golden_calc(self, in_tensors):
            assert in_tensors[0].device.type == "cpu"
            return [in_tensors[0] / (1 + torch.exp(-in_tensors[0]))]

    x = torch.rand(2, 3, 5).bfloat16()
    for given in x.npu(), x:
        (y,) = Test().execute("ActivationOperation", {"activationType": 4}, [given])
        assert (y.device, y.dtype) == (given.device, given.dtype)
    with raises("30 elements differ", kind=AssertionError):
        Test().execute("ActivationOperation", {"activationType": 8}, [x.npu()])
