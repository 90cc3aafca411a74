"""Whatever is refused raises with our sentence, and later results are right."""

import warnings

import torch
from common import raises
from uncanny import atb

warnings.simplefilter("ignore")


def still_works():
    seven = torch.tensor([7.0]).npu()
    assert (seven * seven).item() == 49


def check_in_the_first_phase():
    x = torch.zeros([1] * 9).npu()
    with raises("aclnnMul", "9 dimensions"):
        (x * x).cpu()
    still_works()


def check_by_name_at_each_kind_of_wait():
    x, model = torch.zeros(2, 1, 3).npu(), torch.nn.GRU(3, 3).npu()
    for wait in torch.Tensor.cpu, lambda y: y[0, 0, 0].item(), lambda y: torch.npu.synchronize():
        with raises("the operator DynamicGRUV2 is not implemented"):
            wait(model(x)[0])
        still_works()


def check_on_a_stream_that_is_never_synchronised():
    x, model = torch.zeros(2, 1, 3).npu(), torch.nn.GRU(3, 3).npu()
    stream = torch.npu.Stream()
    with torch.npu.stream(stream):
        y = model(x)[0]
    torch.npu.current_stream().wait_stream(stream)
    with raises("DynamicGRUV2"):
        y.cpu()
    still_works()


def check_in_a_capture():
    x, graph = torch.zeros(4).npu(), torch.npu.NPUGraph()
    with raises("synchronize failed"), torch.npu.graph(graph):
        x.copy_(torch.ones(4), non_blocking=True)
    with raises("aclrtMemcpyAsync", "not pinned"):
        graph.replay()
    still_works()


def check_in_a_task():
    x, rows = torch.zeros(8, 2).npu(), torch.tensor([99]).npu()
    with raises("holds 99"):
        x.index_select(0, rows).cpu()
    still_works()


def check_in_the_second_phase_for_want_of_temporaries():
    x = torch.zeros(3000, 3000, device="npu")
    torch.npu.empty_cache()
    rest = torch.empty(torch.npu.mem_get_info()[0] - (40 << 20), dtype=torch.uint8, device="npu")
    with raises("the operator's temporaries need"):
        torch.addmm(x, x, x, out=torch.empty_like(x), beta=2).cpu()
    del rest
    still_works()


def check_what_would_be_taken_for_success():
    with raises("ACL_EVENT_EXTERNAL", "not implemented"):
        torch.npu.ExternalEvent().record()
    still_works()


def check_what_has_no_npu_kernel_falls_back():
    x = torch.tensor([3.0]).npu()
    assert torch.nn.functional.huber_loss(x, x * 2).item() == 2.5


def check_running_out_of_memory():
    torch.npu.empty_cache()
    held = []
    with raises("out of memory", kind=torch.OutOfMemoryError):
        for _ in range(8):
            held.append(torch.empty(200 << 20, dtype=torch.uint8, device="npu"))
    assert len(held) >= 4
    held.clear()
    assert torch.empty(700 << 20, dtype=torch.uint8, device="npu")[-4:].fill_(3).tolist() == [3] * 4
    still_works()


def check_an_atb_operation_with_a_host_tensor():
    x = torch.ones(4, 4)
    with raises("input 1"):
        atb.Operation("Linear", {"hasBias": False})(x.npu(), x)[0].cpu()
    assert x.npu().sum().item() == 16
