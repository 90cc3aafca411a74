"""llama.cpp's Ascend back end on a real model, against its CPU back end. Run `make test-llama`."""

import json
import re
from collections import Counter

import numpy as np
import pytest

from bench.llama.builds import FORMATS, Builds

PROMPT = (
    "<|im_start|>user\nExplain why the sky is blue, and why a sunset is red, to a curious child "
    "who has just learnt that light is made of many colours.<|im_end|>\n<|im_start|>assistant\n"
)
LAYERS, TOKENS = 30, 32
EITHER_ATTENTION = pytest.mark.parametrize("flash", [(), ("--flash",)], ids=["plain", "flash"])


@pytest.fixture(scope="module")
def builds(build_dir):
    return Builds(build_dir / "llama", build_dir / "sdk")


@pytest.fixture(scope="module")
def generate(builds):
    def run(build, form, *options, **how):
        return builds.run(build, "generate", builds.model(form), PROMPT, *options, **how)

    return run


@pytest.fixture(scope="module")
def exact(generate, tmp_path_factory):
    """The f32 model's tokens, and its logits at every place."""
    path = tmp_path_factory.mktemp("exact") / "logits.npy"
    return generate("baseline", "F32", "--logits", path)["tokens"], np.load(path)


@pytest.fixture(scope="module")
def expected(generate):
    tokens = generate("baseline", "F16")["tokens"]
    assert len(tokens) == TOKENS
    return tokens


@EITHER_ATTENTION
def test_f16_gives_the_baseline_s_tokens(generate, expected, flash):
    assert generate("cann", "F16", *flash)["tokens"] == expected


@pytest.mark.parametrize(
    "env",
    [
        {"GGML_CANN_MEM_POOL": "prio"},
        {"GGML_CANN_MEM_POOL": "leg"},
        {"GGML_CANN_WEIGHT_NZ": "off"},
        {"GGML_CANN_OPERATOR_FUSION": "on"},
        {"UNCANNY_DEVICES": "2"},
        {"UNCANNY_THREADS": "1"},
    ],
    ids=str,
)
def test_each_setting_gives_the_same_tokens(generate, expected, env):
    assert generate("cann", "F16", env=env)["tokens"] == expected


@EITHER_ATTENTION
@pytest.mark.parametrize("form", FORMATS)
def test_logits_are_as_exact_as_the_baseline_s(generate, exact, tmp_path, form, flash):
    tokens, logits = exact

    def error(build):
        path = tmp_path / f"{build}.npy"
        generate(build, form, *flash, "--logits", path, "--forced", *tokens)
        return np.sqrt(np.mean((np.load(path).astype(float) - logits) ** 2))

    ours, theirs = error("cann"), error("baseline")
    print(f"RMS error of the logits: {ours:.4f}; the baseline's: {theirs:.4f}")
    assert ours <= 1.5 * theirs


@pytest.mark.parametrize("form", FORMATS)
def test_our_operators_do_the_work(generate, tmp_path, form):
    trace = tmp_path / "trace.json"
    log = generate("cann", form, "--flash", env={"UNCANNY_TRACE": str(trace)})["log"]
    assert f"offloaded {LAYERS + 1}/{LAYERS + 1} layers" in log
    assert re.search(r"graph splits = 2\b", log)  # llama.cpp looks embeddings up on the host
    begun = [each for each in json.loads(trace.read_text()) if each["ph"] == "B"]
    tasks = Counter(each["name"] for each in begun if each["cat"] == "operator")
    passes = 1 + TOKENS
    product = "aclnnMm" if form == "F16" else "aclnnWeightQuantBatchMatmulV2"
    assert tasks[product] == passes * (7 * LAYERS + 1)
    assert tasks["aclnnFusedInferAttentionScoreV2"] == passes * LAYERS
    assert tasks["aclnnRmsNorm"] == passes * (2 * LAYERS + 1)
    assert tasks["aclnnRotaryPositionEmbedding"] == passes * 2 * LAYERS


WEIGHTS_NOT_WAITED_FOR = {"stream-race", "free-while-queued"}


@pytest.mark.parametrize(
    ("form", "flash", "options", "rules"),
    [
        ("F16", ["--flash"], [], {*WEIGHTS_NOT_WAITED_FOR, "rstd-shape", "strided-pse-shift"}),
        ("Q4_0", [], [], {"rstd-shape"}),
        ("Q4_0", [], ["--pedantic"], {"rstd-shape", "copy-unpinned", "early-reset"}),
    ],
    ids=["F16-flash", "Q4_0", "Q4_0-pedantic"],
)
def test_the_checker_finds_the_known_faults_and_no_other(
    builds, generate, tmp_path, form, flash, options, rules
):
    path = tmp_path / "findings.json"
    launcher = [builds.kit / "bin/uncanny", "check", "--json", path, *options, "--"]
    generate("cann", form, *flash, "--count", 2, launcher=launcher)
    report = json.loads(path.read_text())
    assert (report["status"], report["problem"]) == (0, None)
    assert {finding["rule"] for finding in report["findings"]} == rules
