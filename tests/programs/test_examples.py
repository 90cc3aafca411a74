"""The examples, built by their own scripts against an SDK that has been moved."""

import shutil

import ml_dtypes
import numpy as np
import pytest


@pytest.fixture(scope="module")
def examples(source_dir, tmp_path_factory):
    return shutil.copytree(source_dir / "examples", tmp_path_factory.mktemp("copy") / "my examples")


@pytest.fixture(scope="module")
def layer_norm(sdk, examples):
    folder = examples / "layer_norm"
    result = sdk.run("bash", "build.sh", "--shape", "64x100", cwd=folder)
    assert result.stdout.endswith("FastLayerNorm demo success!\n")
    program = folder / "layer_norm_demo"
    return lambda *arguments, **options: sdk.run(program, *arguments, **options)


def checked(sdk, *command):
    return sdk.run("uncanny", "check", "--", *command).stderr


def test_the_activation_example(sdk, examples):
    result = sdk.run("bash", "activation/build.sh", cwd=examples)
    assert result.stdout.splitlines()[1::2] == [
        "Gelu Activation demo success!",
        "Swiglu_forward Activation demo success!",
    ]
    assert "FasterGelu: 67108864 values" in result.stdout
    assert result.stderr == ""
    assert " 0 errors, 0 warnings" in checked(sdk, examples / "activation_demo")


@pytest.mark.parametrize(
    ("name", "results"),
    [("rms_norm", 1), ("rope", 2), ("linear", 4), ("two_streams", 1), ("aclnn_in_graph", 1)],
)
def test_the_atb_examples(sdk, examples, name, results):
    result = sdk.run("bash", "atb/build.sh", name, cwd=examples, cxx_abi=results % 2)
    assert (result.stdout.count(" values are right\n"), result.stderr) == (results, "")
    assert " 0 errors, 0 warnings" in checked(sdk, examples / f"{name}_demo")


def test_the_checker_passes_layer_norm(sdk, examples, layer_norm):
    program = examples / "layer_norm/layer_norm_demo"
    assert " 0 errors, 0 warnings" in checked(sdk, program, "--shape", "64x100")


@pytest.mark.parametrize(
    ("name", "dtype", "tolerance"),
    [("f32", np.float32, 1e-6), ("Float16", np.float16, 1e-3), ("bf16", ml_dtypes.bfloat16, 8e-3)],
)
def test_layer_norm_on_the_users_files(layer_norm, tmp_path, name, dtype, tolerance):
    generator = np.random.default_rng(1)
    x = generator.normal(30, 2, (2, 3, 50)).astype(dtype)
    weight = generator.normal(0, 1, 50).astype(dtype)
    x.tofile(tmp_path / "my x.bin")
    weight.tofile(tmp_path / "w.bin")
    files = ["--input", "my x.bin", "--weight", "w.bin", "--output", "y.bin"]
    layer_norm("--shape", "2,3,50", "--type", name, "--eps", "0.01", *files, cwd=tmp_path)

    wide = x.astype(np.float64)
    normal = (wide - wide.mean(-1, keepdims=True)) / np.sqrt(wide.var(-1, keepdims=True) + 0.01)
    found = np.fromfile(tmp_path / "y.bin", dtype).reshape(x.shape).astype(np.float64)
    expected = normal * weight.astype(np.float64)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--shape", "2,8", "--input", "x.bin"], ["x.bin has 60 bytes", "need 64"]),
        (["--shape", "3,5", "--input", "x.bin", "--bias", "x.bin"], ["60 bytes", "need 20"]),
        (["--input", "missing.bin"], ["missing.bin", "No such file"]),
        (["--input", "."], ["not a regular file"]),
        (["--shape", "3,-5"], ["--shape", "3,-5"]),
        (["--shape", "99999999999,99999999999"], ["--shape", "at most"]),
        (["--type", "int8"], ["--type", "int8", "bf16"]),
        (["--shape", "4", "--eps", "-1"], ["eps is -1"]),
        (["x.bin"], ["unexpected", "usage"]),
    ],
)
def test_layer_norm_refuses_bad_input(layer_norm, tmp_path, arguments, words):
    np.ones(15, np.float32).tofile(tmp_path / "x.bin")
    result = layer_norm(*arguments, "--output", "y.bin", cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert all(word in result.stderr for word in words), result.stderr
    assert not (tmp_path / "y.bin").exists()
