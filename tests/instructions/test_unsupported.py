"""What the instructions do not take is a compile error, and names the instruction."""

import shutil

import pytest

PRELUDE = """\
#include "lib/matmul_intf.h"
using AscendC::LocalTensor;
template <typename T, CubeFormat format = CubeFormat::ND>
using Global = AscendC::MatmulType<AscendC::TPosition::GM, format, T>;
LocalTensor<float> f;
LocalTensor<double> d;
LocalTensor<int32_t> i;
LocalTensor<uint8_t> bytes;
LocalTensor<half> h;
"""

MISTAKES = {
    "Exp(i, i, 8);": "Exp does not take this element type",
    "Add(d, d, d, 8);": "Add does not take this element type",
    "And(f, f, f, 8);": "And does not take this element type",
    "Sigmoid(i, i);": "Sigmoid does not take this element type",
    "Cast(d, f, AscendC::RoundMode::CAST_NONE, 8);": "Cast does not take this element type",
    "Axpy(h, f, 1, 8);": "Axpy does not take these element types",
    "ReduceSum(i, i, i, 8);": "a reduction does not take this element type",
    "Not(bytes, bytes, 8, 1, {});": "8-bit elements need the form with a count",
    "AscendC::Mmad(f, h, h, {});": "Mmad",
    "AscendC::Matmul<Global<int8_t>, Global<int8_t>, Global<int32_t>> a;": "takes half",
    "AscendC::Matmul<Global<half, CubeFormat::NZ>, Global<half>, Global<half>> b;": "ND format",
}


@pytest.fixture(params=["g++", "clang++"])
def compile_body(request, run, source_dir):
    if not shutil.which(request.param):
        pytest.skip(f"no {request.param}")
    command = [request.param, "-std=c++17", "-fsyntax-only", "-I", source_dir / "include"]
    return lambda body: run(
        *command, "-xc++", "-", input=f"{PRELUDE}void kernel() {{\n{body}\n}}\n", check=False
    )


def test_each_mistake_is_named(compile_body):
    result = compile_body("\n".join(MISTAKES))
    errors = [line for line in result.stderr.splitlines() if "error" in line]
    assert result.returncode != 0
    for words in MISTAKES.values():
        assert any(words in line for line in errors), words


def test_template_arguments_need_no_namespace(compile_body):
    result = compile_body("ReduceSum<float>(f, f, f, 8); Duplicate<half>(h, 1, 8);")
    assert result.returncode == 0, result.stderr
