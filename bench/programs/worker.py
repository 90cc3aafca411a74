"""The process that runs one program on one device."""

from __future__ import annotations

import time
import warnings

import torch
import transformers

from ..machine import memory_status
from ..operands import Array
from ..process import serve
from .models import PROGRAMS


class Service:
    def __init__(self, program: str, device: str) -> None:
        warnings.simplefilter("ignore")
        transformers.logging.set_verbosity_error()
        torch.manual_seed(0)
        self._device = torch.get_device_module(device)
        self._run = PROGRAMS[program](device)

    def describe(self) -> str:
        return str(torch.__version__)

    def result(self) -> Array:
        return self._run().float().cpu().numpy()

    def time(self) -> float:
        start = time.perf_counter()
        self._run()
        self._device.synchronize()
        return time.perf_counter() - start

    def peak_memory(self) -> int:
        return memory_status("VmHWM")


if __name__ == "__main__":
    serve(Service)
