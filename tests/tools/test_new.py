"""The projects that `uncanny new` writes, built as a user builds them."""

import math
import re
import shutil

import pytest

KINDS = ["relu", "sigmoid", "tanh", "reduce", "matmul"]
LENGTHS = [[0], [1], [17], [1000], [1_000_000]]
SHAPES = {
    "reduce": [[3, 0], [0, 3], [1000, 1], [2, 3, 7001]],
    "matmul": [[3, 0, 4], [3, 4, 0], [1, 1, 1], [1, 1000, 1], [17, 33, 1000], [129, 65, 257]],
}

# What courses hand out: it sources nothing, names the prefix, and turns CMake's run path off.
COURSE_SCRIPT = """
export ASCEND_HOME="$1"
mkdir ../build && cd ../build
cmake .. -DCMAKE_CXX_COMPILER=g++ -DCMAKE_SKIP_RPATH=TRUE && make -j2
"""


@pytest.fixture(scope="module")
def built(sdk, run, tmp_path_factory):
    """built(kind) gives that template's program. They are built in the ways that users do."""
    folder = tmp_path_factory.mktemp("new") / "my projects"
    folder.mkdir()

    def build(kind):
        name = f"my_{kind}"
        scripts = folder / name / "scripts"
        if not scripts.exists():
            choice = [] if kind == "relu" else ["--template", kind]
            run(sdk.kit / "bin/uncanny", "new", name, *choice, cwd=folder)
            strict = {"CXXFLAGS": "-Werror"}
            if kind == "relu":
                run("bash", "-c", COURSE_SCRIPT, "bash", sdk.prefix, cwd=scripts, env=strict)
            elif kind == "sigmoid":
                run("./build.sh", cwd=scripts, env=strict)
            else:
                clang = {"CXX": "clang++"} if kind == "tanh" and shutil.which("clang++") else {}
                sdk.run("./build.sh", cwd=scripts, env=strict | clang)
        return folder / name / "build" / name

    return build


def outputs_of(kind, shape):
    if kind == "matmul":
        return shape[0] * (shape[2] if len(shape) == 3 else 5)
    return math.prod(shape[:-1] if kind == "reduce" else shape)


@pytest.mark.parametrize("kind", KINDS)
def test_template_breaks_no_rule(built, sdk, kind):
    for shape in [[1], [1000], [100_003], *SHAPES.get(kind, [])]:
        result = sdk.run("uncanny", "check", "--", built(kind), *shape)
        assert result.stderr == "uncanny: 0 errors, 0 warnings.\n"


@pytest.mark.parametrize("kind", KINDS)
def test_template_is_right_for_any_shape(built, run, kind):
    program = built(kind)
    for shape in LENGTHS + SHAPES.get(kind, [[2, 0, 3], [7, 11, 1013]]):
        count = outputs_of(kind, shape)
        printed = run(program, *shape).stdout
        passed = re.findall(rf"(f\d\d) \[.*\]: passed, {count} of {count} outputs right", printed)
        assert passed == ["f16", "f32"], printed
    assert run(program).stdout.count("passed") == 2
    assert run(program, "f32", 100_001, env={"UNCANNY_SOC": "Ascend910B1"}).stdout.count("\n") == 1


def test_a_wrong_kernel_fails_its_test(built, sdk, run, tmp_path):
    sources = built("relu").parent.parent / "src"
    kernel = (sources / "my_relu_custom.cpp").read_text()
    assert "CopyOut(offset, length);" in kernel
    broken = tmp_path / "broken.cpp"
    broken.write_text(kernel.replace("CopyOut(offset, length);", "CopyOut(offset, length - 1);"))
    sdk.run("uncanny", "cc", "-I", sources, broken, sources / "main.cpp", cwd=tmp_path)
    result = run(tmp_path / "a.out", "f16", 17, check=False)
    assert result.returncode == 1
    assert "output 16 is" in result.stdout
    assert "FAILED, 16 of 17" in result.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [(["-1"], "not -1"), (["f64"], "not f64"), ([2**40, 2**40], "too large"), ([2**45], "Malloc")],
)
def test_a_template_refuses_bad_arguments(built, run, words, message):
    result = run(built("relu"), *words, check=False)
    assert result.returncode == 1
    assert message in result.stderr


@pytest.mark.parametrize("kind", KINDS)
def test_layout(sdk, tmp_path, kind):
    sdk.run("uncanny", "new", f"--template={kind.upper()}", "int", cwd=tmp_path)
    project = tmp_path / "int"
    files = {str(f.relative_to(project)): f.read_text() for f in project.rglob("*") if f.is_file()}
    expected = {"src/int_custom.cpp", "src/main.cpp", "scripts/build.sh", "CMakeLists.txt"}
    assert expected <= set(files)
    assert not re.search("template_name|TEMPLATE_", "".join(files.values()))
    headings = re.findall(r"^## .*\((.*)\)", files["README.md"], re.MULTILINE)
    assert headings == ["功能定义", "接口设计", "技术方案设计", "编译与测试"]


@pytest.mark.parametrize("obstacle", ["mkdir op", "mkdir op; echo a >op/README.md", "ln -s no op"])
def test_nothing_is_overwritten(sdk, tmp_path, obstacle):
    listing = "find . -printf '%p %s %T@\\n'"
    before = sdk.shell(f"{obstacle}; {listing}", cwd=tmp_path).stdout
    result = sdk.run("uncanny", "new", "op", cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert "already exists" in result.stderr
    assert sdk.shell(listing, cwd=tmp_path).stdout == before


def test_a_failed_write_leaves_no_half_project(sdk, tmp_path):
    result = sdk.shell("trap '' XFSZ; ulimit -f 1; uncanny new op", cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert "cannot write op/" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("page", ["tutorial.md", "tutorial.zh.md"])
def test_the_tutorial_quotes_the_template(sdk, source_dir, tmp_path, page):
    sdk.run("uncanny", "new", "relu_operator", cwd=tmp_path)
    sources = (tmp_path / "relu_operator/src").iterdir()
    lines = {line.split("//")[0].strip() for f in sources for line in f.read_text().splitlines()}
    blocks = re.findall(r"```cpp\n(.*?)```", (source_dir / "docs" / page).read_text(), re.DOTALL)
    quoted = {line.split("//")[0].strip() for block in blocks for line in block.splitlines()}
    assert len(quoted) > 20
    assert quoted <= lines
