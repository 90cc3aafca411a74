"""Lets torch_npu find the packaged SDK, with no variable set.

uncanny_torch.pth imports this whenever Python starts, so it only waits for torch_npu to be
imported, and imports nothing that is slow before that. It does not change torch_npu.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.abc import Loader
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, NoReturn

PACKAGED = os.path.join(os.path.dirname(__file__), "uncanny/sdk/ascend-toolkit/latest")
AUTOLOAD = "TORCH_DEVICE_BACKEND_AUTOLOAD"

# torch_npu asks for these by name alone, and the loader then finds them already in the process.
LIBRARIES = (
    "acl_op_compiler",
    "acl_tdt_channel",
    "ascend_hal",
    "ascendcl",
    "ge_runner",
    "graph",
    "hccl",
    "hcomm",
    "nnopbase",
    "opapi",
)


def select_sdk() -> None:
    """Loads the Uncanny that the environment names, or else ours. Any other toolkit is left."""
    import ctypes

    kit = os.environ.get("ASCEND_HOME_PATH")
    if not kit:
        try:
            ctypes.CDLL("libascendcl.so")
            return
        except OSError:
            kit = PACKAGED
    if os.path.exists(os.path.join(kit, "lib64/libuncanny.so.0")):
        for name in LIBRARIES:
            ctypes.CDLL(os.path.join(kit, f"lib64/lib{name}.so"))
        os.environ["ASCEND_HOME_PATH"] = kit
        os.environ.setdefault("ASCEND_OPP_PATH", os.path.join(kit, "opp"))
        # Our streams are queues already. The wheel's own would add two threads that want cores.
        os.environ.setdefault("TASK_QUEUE_ENABLE", "0")


def advice_on_conflict() -> str | None:
    """What to do if torch has an accelerator of its own, beside which torch_npu will not load."""
    torch = sys.modules.get("torch")
    other = torch._C._get_accelerator().type if torch else "cpu"
    if not torch or other in ("cpu", "npu"):
        return None
    return (
        f"there is no npu device: torch_npu refuses a torch that has found a {other} device. "
        f"Install torch's CPU build: pip install 'torch=={torch.__version__.split('+')[0]}+cpu' "
        "--index-url https://download.pytorch.org/whl/cpu"
    )


def leave_empty(module: ModuleType, advice: str) -> None:
    """Libraries import torch_npu wherever it is installed, and then ask whether torch has `npu`."""
    import warnings

    def explain(name: str) -> NoReturn:
        raise AttributeError(f"torch_npu has no {name}, as {advice}")

    for name in [name for name in vars(module) if not name.startswith("__")]:
        delattr(module, name)
    vars(module).update(__all__=[], __path__=[], __getattr__=explain, _autoload=lambda: None)
    warnings.warn(f"uncanny: {advice}", RuntimeWarning, stacklevel=1)


class SelectingLoader:
    def __init__(self, loader: Loader) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self.loader
        autoload = os.environ.get(AUTOLOAD, "1")
        select_sdk()
        try:
            self.loader.exec_module(module)
        except RuntimeError:
            advice = advice_on_conflict()
            if not advice:
                raise
            os.environ[AUTOLOAD] = autoload  # torch_npu turns it off while it loads
            leave_empty(module, advice)


class Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "torch_npu":
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target)
            if spec and spec.loader:
                spec.loader = SelectingLoader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


sys.meta_path.insert(0, Finder())
