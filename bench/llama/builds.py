"""The two builds of llama-cpp-python, and the model that their own tools make."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FORMATS = ("F16", "Q8_0", "Q4_0")
WORKER = Path(__file__).with_name("worker.py")


@dataclass(frozen=True)
class Builds:
    folder: Path
    sdk: Path

    @property
    def kit(self) -> Path:
        return self.sdk / "ascend-toolkit/latest"

    def run(
        self,
        build: str,
        *arguments: object,
        env: Mapping[str, str] | None = None,
        launcher: Sequence[object] = (),
    ) -> dict[str, Any]:
        """Runs the worker on "baseline" or "cann". Gives its answer, with its stderr as "log"."""
        paths = {"PYTHONPATH": str(self.folder / build), "LD_LIBRARY_PATH": str(self.kit / "lib64")}
        done = subprocess.run(
            [str(word) for word in (*launcher, sys.executable, WORKER, *arguments)],
            env={**os.environ, **paths, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        # A launcher may have a verdict of its own, so the answer is what shows success.
        if not done.stdout.startswith("{") or (done.returncode != 0 and not launcher):
            raise RuntimeError(f"{done.args} gave {done.returncode}:\n{done.stderr[-3000:]}")
        return {**json.loads(done.stdout.splitlines()[0]), "log": done.stderr}

    def model(self, form: str) -> Path:
        """The model in F32 or one of FORMATS, which is made at its first use."""
        path = self.folder / f"{MODEL.split('/')[1]}-{form}.gguf"
        if not path.exists():
            part = path.with_suffix(".part")
            if form == "F32":
                self._convert(part)
            else:
                self.run("baseline", "quantise", self.model("F32"), part, form)
            part.rename(path)
        return path

    def _convert(self, path: Path) -> None:
        from huggingface_hub import snapshot_download

        weights = snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors", "*.txt"])
        converter = self.folder / "source/vendor/llama.cpp/convert_hf_to_gguf.py"
        options = ["--outtype", "f32", "--outfile", str(path)]
        subprocess.run([sys.executable, str(converter), weights, *options], check=True)
