"""uncanny.atb, and the golden tests that are built on it."""

import re
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import operation_test
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from uncanny import atb
from uncanny.atb._parameters import KINDS

pytestmark = pytest.mark.usefixtures("runtime")
SWIGLU = {"activationType": 6, "dim": -1}


def test_the_parameters_are_those_of_the_header(run, sdk, source_dir, tmp_path):
    """The compiler confirms each name, default and enumerator, and the C structs' layouts."""
    header = (source_dir / "include/uncanny/atb/infer.h").read_text()
    structs = re.findall(r"UNCANNY_ATB_OPERATION\(infer::(\w+)Param, (\w+)\)", header)
    assert [f"{name}Operation" for name, _ in structs] == [kind.name for kind in KINDS]
    lines = []
    for kind, (name, number) in zip(KINDS, structs, strict=True):
        lowered = kind.lower(kind.read({}))
        lines += [f"{{ struct P : {name}Param {{ static void check() {{ {name}Param p;"]
        lines += [f"assert({number} == {kind.number});"]
        lines += [f"assert(sizeof(uncannyAtb{name}) == {len(bytes(lowered))});"]
        for field in kind.fields:
            default = field.default
            for key in field.keys:
                if isinstance(default, tuple):
                    lines += [f"assert(p.{key}.size() == {len(default)});"]
                elif isinstance(default, str):
                    lines += [f'assert(p.{key} == "{default}");']
                else:
                    lines += [f"assert(p.{key} == decltype(p.{key})({default}));"]
            for each, value in field.names.items():
                lines += [f"assert({each} == {value});"] * (each not in ("TRUE", "FALSE"))
            member = field.name.split(".")[-1]
            member = f"ranks.{member}" if "Parallel" in name or name == "AllReduce" else member
            member = member.removeprefix("ranks.") if kind.fields.index(field) > 7 else member
            offset = getattr(type(lowered), field.name).offset
            lines += [f"assert(offsetof(uncannyAtb{name}, {member}) == {offset});"]
        lines += ["} }; P::check(); }"]
    start = "#include <cassert>\n#include <atb/atb_infer.h>\nusing namespace atb::infer;\n"
    (tmp_path / "check.cpp").write_text(start + "int main() {\n" + "\n".join(lines) + "\n}\n")
    sdk.shell("uncanny cc check.cpp && ./a.out", cwd=tmp_path)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_tensors_give_tensors(dtype):
    x = torch.linspace(-4, 4, 48).view(6, 8).to(dtype).T
    (y,) = atb.Operation("ActivationOperation", SWIGLU)(x)
    a, b = x.double().chunk(2, -1)
    torch.testing.assert_close(y, (a.sigmoid() * a * b).to(dtype))


@pytest.mark.parametrize(
    "parameters",
    [
        {"layerType": 1, "normParam": {"epsilon": 3, "rstd": True}},
        {"layerType": "rms_norm_norm", "normParam.epsilon": np.float32(3), "normParam.rstd": 1},
        {"layerType": 1, "normParam": {"epsilon": 3, "rstd": 1}, "preNormParam": {"epsilon": 9}},
    ],
)
def test_parameters_may_be_nested_and_named(parameters):
    x = np.ones((2, 8), np.float32)[:, ::-2]
    y, rstd = atb.Operation("RmsNorm", parameters)(x, np.float32([1, 2, 3, 4]))
    assert_allclose(y, [[0.5, 1, 1.5, 2]] * 2)
    assert_allclose(rstd, [[0.5]] * 2)


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
def test_a_cache_is_updated_in_place(wrap):
    store = atb.Operation("ReshapeAndCacheOperation", {"kvCacheCfg": "K_CACHE_V_BYPASS"})
    whole = np.zeros((2, 2, 1, 6), np.float32)
    key, cache = wrap(np.float32([[[1, 2, 3]]])), wrap(whole[..., ::2])
    assert store(key, cache, [2])[0] is cache
    expected = np.zeros_like(whole)
    expected[1, 0, 0, ::2] = 1, 2, 3
    assert_array_equal(whole, expected)
    with pytest.raises(atb.Error, match="4"):
        store(key, cache, [4])
    whole.flags.writeable = False
    with pytest.raises(ValueError, match="input 1 is updated in place"):
        store(key, whole[..., ::2], [0])
    assert_array_equal(whole, expected)


def test_absent_empty_and_nz_inputs():
    quantise = atb.Operation("Elewise", {"elewiseType": "ELEWISE_QUANT_PER_CHANNEL"})
    assert_array_equal(quantise(np.float16([3, -8]), np.float16([0.5, 2]), None)[0], [6, -4])
    weight = np.arange(16 * 32, dtype=np.float16).reshape(16, 32)
    (tiled,) = atb.Operation("Transdata", {"transdataType": 2})(weight)
    linear = atb.Operation("Linear", {"hasBias": False})
    assert_array_equal(linear(np.eye(32, dtype=np.float16), atb.NZ(tiled))[0], weight.T)
    assert linear(np.ones((0, 32), np.float16), weight)[0].shape == (0, 16)


def test_threads_share_an_operation():
    negate = atb.Operation("Elewise", {"elewiseType": "ELEWISE_NEG"})
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: negate(np.arange(n))[0], range(1, 200))
    for n, result in enumerate(results, 1):
        assert_array_equal(result, -np.arange(n))


@pytest.mark.parametrize(
    ("name", "parameters", "error", "words"),
    [
        ("Gelu", {}, ValueError, "no operation 'Gelu'; there are ActivationOperation"),
        ("Activation", {"type": 1}, ValueError, "no parameter 'type'; there are activationType"),
        ("Activation", {"activationType": "RELU"}, ValueError, "one of .*ACTIVATION_RELU"),
        ("Activation", {"activationType": 1.5}, ValueError, "activationType is 1.5"),
        ("Activation", {"activationType": 2**32 + 1}, ValueError, "cannot hold"),
        ("Activation", {"scale": "1"}, ValueError, "scale is '1'"),
        ("Activation", [1], TypeError, "must be a dict"),
        ("Activation", {}, atb.Error, r"CreateOperation: activationType .*\(status 1\)"),
        ("Transpose", {"perm": [0, None]}, ValueError, "perm is None"),
        ("AllReduce", {"backend": "hccl\0"}, ValueError, "backend"),
        ("RmsNorm", {"normParam.rstd": 1, "normParam": {"rstd": 0}}, ValueError, "twice"),
    ],
)
def test_bad_parameters_are_named(name, parameters, error, words):
    with pytest.raises(error, match=words):
        atb.Operation(name, parameters)


@pytest.mark.parametrize(
    ("value", "error", "words"),
    [
        (np.ones(3, np.float32), atb.Error, r"\[3\].*\(status 8\)"),
        (np.ones(2, ">f4"), TypeError, "input 0 holds >f4"),
        (np.ones([1] * 9, np.float32), ValueError, "9 dimensions"),
        (np.ma.ones(2, np.float32), TypeError, "masked"),
        ([1.0, 2.0], TypeError, "list"),
        (torch.ones(2, requires_grad=True), ValueError, "detach"),
        (torch.ones(2, device="meta"), TypeError, "on meta"),
    ],
)
def test_bad_inputs_are_named(value, error, words):
    with pytest.raises(error, match=words):
        atb.Operation("Activation", SWIGLU)(value)


def golden(calc, x, name="ActivationOperation", parameters=SWIGLU, **settings):
    """What unittest says of a golden test; nothing if it passes."""

    class Test(operation_test.OperationTest):
        def golden_calc(self, in_tensors):
            return calc(*in_tensors)

        def runTest(self):
            vars(self).update(settings)
            self.execute(name, parameters, [x])

    result = unittest.TestResult()
    Test().run(result)
    assert not result.errors
    return "".join(text for _, text in result.failures)


def swiglu(x):
    a, b = x.chunk(2, dim=-1)
    return [torch.sigmoid(a) * a * b]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_a_golden_in_the_inputs_type_passes_and_another_formula_fails(dtype):
    x = (torch.rand(64, 1, 3904, generator=torch.Generator().manual_seed(0)) * 10 - 5).to(dtype)
    assert golden(swiglu, x) == golden(swiglu, x, parameters='{"activationType": 6}') == ""
    assert "elements differ" in golden(lambda x: swiglu(x.flip(-1)), x)


def test_a_mismatch_gives_the_count_and_the_worst():
    def nearly(x):
        y = np.maximum(x, 0)
        y[0, 5], y[2, 30000], y[2, 30001] = 2.001, 7, 3
        return [y]

    x, relu = np.full((3, 40000), 2, np.float32), {"activationType": 1}
    assert (
        "ActivationOperation, output 0: 3 of 120000 elements differ; the worst is at [2, 30000]: "
        "found 2.0, expected 7.0"
    ) in golden(nearly, x, parameters=relu)
    assert "2 of 120000" in golden(nearly, x, parameters=relu, atol=0.01)
    assert "3 of 120000 elements differ; the worst is at [2, 30000]" in golden(
        nearly, x, parameters=relu, atol=0
    )


@pytest.mark.parametrize(
    ("x", "expected", "words"),
    [
        ([np.nan, np.inf, 1], [[np.nan, -np.inf, -1]], None),
        ([1, np.nan], [[-1, -2]], "found nan, expected -2"),
        ([1, 2], [[-1, np.nan]], "expected nan"),
        ([1, 2], [[-1, -np.inf]], "expected -inf"),
        ([1, np.inf], [[-1, np.inf]], "found -inf"),
        ([1, 1], [[-1]], "the shape is [2]; expected [1]"),
        ([1], [[-1], [-1]], "golden_calc gave 2"),
        ([1], np.ones((1, 1)), "must give a list"),
        (np.int64([2**60]), [[-(2**60)]], None),
        (np.int64([2**60]), [[1 - 2**60]], "1 of 1 elements"),
    ],
)
def test_what_counts_as_the_same(x, expected, words):
    x = np.float32(x) if isinstance(x, list) else x
    said = golden(lambda _: expected, x, "ElewiseOperation", {"elewiseType": 5})
    assert words in said if words else not said


def test_the_checker_finds_no_race(sdk, build_dir):
    code = "import numpy, uncanny.atb as a; a.Operation('Sort', {'num': 2})(numpy.ones(9, 'f4'))"
    command = ["uncanny", "check", "--", sys.executable, "-c", code]
    assert (
        " 0 errors, 0 warnings"
        in sdk.run(*command, env={"PYTHONPATH": build_dir / "python"}).stderr
    )
