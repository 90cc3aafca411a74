"""The wheel, built once from the source archive and installed in a clean virtual environment."""

import os
import re
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.wheel


@pytest.fixture(scope="module")
def wheel(run, source_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # The quickest build: -O0 takes longer, as it folds none of the kernels' templates.
    options = ["-Ccmake.define.CMAKE_C_FLAGS_RELEASE=-O1", "-Ccmake.define.UNCANNY_WITHOUT=avx2"]
    run(source_dir / "scripts/wheel.sh", sys.executable, folder, *options, timeout=1200)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def venv(run, wheel, tmp_path_factory):
    """Holds the wheel and what it depends on, with no pip."""
    folder = tmp_path_factory.mktemp("home").resolve() / "my venv"
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
    run(*pip, "install", wheel)
    return folder


def test_one_wheel_serves_later_pythons(wheel):
    tag = "cp311-abi3" if sys.version_info >= (3, 11) else "cp310-cp310"
    assert re.fullmatch(rf"uncanny_cann-[\d.]+-{tag}-manylinux[\w.]+\.whl", wheel.name)


def test_the_package_has_its_own_library(run, venv, wheel, sdk):
    """It loads its own library, even while another SDK is selected."""
    lines = """if True:
        import array, importlib.resources, uncanny
        x = array.array("f", [-1, 2])
        print(uncanny.__version__, *uncanny.relu(x, out=x))
        assert (importlib.resources.files(uncanny) / "py.typed").is_file()
        print(*{line.split(None, 5)[5] for line in open("/proc/self/maps") if "libuncanny" in line})
    """
    result, library = sdk.run(venv / "bin/python", "-c", lines, cwd=venv).stdout.split("\n", 1)
    assert result == f"{wheel.name.split('-')[1]} 0.0 2.0"
    assert [Path(library.strip())] == list(venv.glob("lib/**/libuncanny.so.0"))


def test_the_metadata_has_the_readme_and_the_tested_torch_npu(wheel, build_dir, source_dir):
    (tested,) = build_dir.glob("torch/lib/*/site-packages/torch_npu-*.dist-info")
    with zipfile.ZipFile(wheel) as files:
        metadata = files.read(next(n for n in files.namelist() if n.endswith("/METADATA")))
    assert f'torch-npu=={tested.stem.split("-")[1]}; extra == "torch"' in metadata.decode()
    assert (source_dir / "README.md").read_bytes() in metadata


def test_the_golden_tests_pass(run, venv):
    assert (
        "Ran 10 tests"
        in run(venv / "bin/python", "-m", "unittest", "uncanny.golden", cwd=venv).stderr
    )


def test_the_case_set_passes(run, venv, tmp_path):
    assert " passed, 0 failed" in run(venv / "bin/uncanny", "test", cwd=tmp_path).stdout


def test_two_ranks_reduce_over_the_wheels_own_gloo(run, venv):
    lines = """if True:
        import sys, numpy, uncanny.atb
        rank = int(sys.argv[1])
        total = uncanny.atb.Operation("AllReduceOperation", {"rank": rank, "rankSize": 2})
        (found,) = total(numpy.float32([1, 2]) * 10**rank)
        assert found.tolist() == [11, 22], found
        print(*{line.split(None, 5)[5] for line in open("/proc/self/maps") if "/libgloo" in line})
    """
    both = '"$1" -c "$2" 1 >/dev/null & "$1" -c "$2" 0 && wait $!'
    gloo = run("bash", "-c", both, "bash", venv / "bin/python", lines, cwd=venv).stdout
    assert Path(gloo.strip()).is_relative_to(venv)
    assert list(venv.glob("lib/**/bundled/libgloo*.txt"))


def blocks_of(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


ROOT = Path(__file__).parents[2]
PAGES = {
    name: (ROOT / name).read_text(encoding="utf-8")
    for name in ("README.md", "README.zh.md", "docs/python.md", "docs/golden-tests.md")
}


def test_both_readmes_have_the_same_code_and_links():
    def code(page):
        blocks = blocks_of(PAGES[page], r"\w+")
        return [re.sub(r"  +# .*[a-z\u4e00-\u9fff]$", "", block, flags=re.M) for block in blocks]

    def links(page):
        found = re.findall(r"\]\((.*?)\)", PAGES[page])
        return {link.replace(".zh.", ".") for link in found}

    assert code("README.md") == code("README.zh.md")
    assert links("README.md") == links("README.zh.md")


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(block, id=f"{name}-{index}")
        for name in ("README.md", "docs/python.md", "docs/golden-tests.md")
        for index, block in enumerate(blocks_of(PAGES[name], "python"))
    ],
)
def test_the_documented_python_runs(run, venv, build_dir, block):
    """With no variable set."""
    # Other packages are borrowed from the environments of the tests, behind everything else.
    folders = [sysconfig.get_path("platlib"), *build_dir.glob("torch/lib/*/site-packages")]
    borrow = f"import sys; sys.path += {list(map(str, folders))}\n"
    result = run(venv / "bin/python", "-c", borrow + block, cwd=venv)
    assert "uncanny:" not in result.stderr
    promised = re.findall(r"^print\(.*\)  # (.*)$", block, re.MULTILINE)
    assert result.stdout.splitlines() == promised
    assert promised or "Ran 1 test" in result.stderr


def test_the_documented_cases_pass(run, venv, tmp_path):
    (tmp_path / "cases.csv").write_text(*blocks_of(PAGES["docs/golden-tests.md"], "csv"))
    assert "3 passed" in run(venv / "bin/uncanny", "test", "cases.csv", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("heading", "words"), [("A C++ program", "0 0 3\n0 0 3\n"), ("A kernel", ": passed, ")]
)
def test_the_readmes_paths_work(run, venv, tmp_path, heading, words):
    section = PAGES["README.md"].split(f"### {heading}\n")[1].split("\n##")[0]
    (tmp_path / "main.cpp").write_text("".join(blocks_of(section, "cpp")))
    path = {"PATH": f"{venv}/bin:{os.environ['PATH']}"}
    result = run("bash", "-euc", *blocks_of(section, "sh"), env=path, cwd=tmp_path)
    assert words in result.stdout
    assert " 0 errors, 0 warnings" in result.stderr
