"""`uncanny test`."""

import csv
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from uncanny import atb
from uncanny.atb._parameters import KINDS
from uncanny.cases import command

pytestmark = pytest.mark.usefixtures("runtime")
HEADER = "name,operation,parameters,shapes,types,range,status\n"
CLEAN = HEADER + (
    "swish,Activation,activationType=4 scale=1.5,8x64,f16,[-5..5],\n"
    "turn,Transpose,perm=[1 0],3x4,i32,{1 2 3},0\n"
    "odd,Activation,activationType=6,8x7,f16,,INVALID_TENSOR_DIM\n"
)


@pytest.fixture
def test(tmp_path, monkeypatch, capsys):
    """test(content, *options) gives the exit status, what was printed, and the report's rows."""
    monkeypatch.chdir(tmp_path)

    def start(content, *options):
        Path("my cases.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        with pytest.raises(SystemExit) as ended:
            command.main(["my cases.csv", *options])
        report = Path("my cases.report.csv")
        lines = report.read_text("utf-8-sig").splitlines() if report.exists() else []
        return ended.value.code, "".join(capsys.readouterr()), list(csv.DictReader(lines))

    return start


@pytest.fixture
def shipped(build_dir):
    if not (build_dir / "lib64/libuncanny_gloo.so").exists():
        pytest.skip("the plug-in for collectives was not built: it needs libgloo-dev")
    return command.SHIPPED.read_bytes()


@pytest.mark.parametrize("seed", ["0", "1", "2"])
def test_the_shipped_set_passes_and_covers_every_operation(test, shipped, seed):
    status, printed, rows = test(shipped, "--seed", seed)
    assert status == 0, printed
    assert f"[{len(rows)}/{len(rows)}] line {len(rows) + 1}, " in printed
    assert {row["operation"] for row in rows if row["status"] == "0"} == {k.name for k in KINDS}


def test_every_shipped_case_would_notice_one_wrong_element(test, shipped, monkeypatch):
    right = atb.Operation.__call__

    def wrong(self, *inputs):
        *_, last = outputs = right(self, *inputs)
        value = last.flat[-1]
        last.flat[-1] = (
            value ^ 2 if last.dtype.kind == "i" else value * 1.02 + np.sign(value or 1) / 100
        )
        return outputs

    monkeypatch.setattr(atb.Operation, "__call__", wrong)
    status, _, rows = test(shipped)
    assert status == 1
    assert not [row for row in rows if row["status"] == "0" and ": 1 of " not in row["message"]]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",0\n", ",0.0\n").replace("\n", ",remarks\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        'My "best" operation, and shapes\n\n' + CLEAN.replace("\n", ",,\n,,,,,,,,\n"),
        "\n".join(",".join(f'"{c}"' for c in line.split(",")) for line in CLEAN.splitlines()),
        CLEAN.replace(HEADER, HEADER.upper()).replace("8x", "8 × ").replace("f16", "Float16"),
        CLEAN.replace("perm=[1 0]", '"perm = [1, 0]"') + "# later,Nothing\n",
    ],
)
def test_files_as_spreadsheets_save_them(test, content):
    def results(content):
        status, _, rows = test(content)
        return status, [(row["name"], row["status"], row["error/allowed"]) for row in rows]

    assert results(content) == results(CLEAN)
    assert results(CLEAN)[0] == 0


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("a,Relu,,4,f16", "no operation 'Relu'"),
        ("a,Activation,scal=2,4,f16", "no parameter 'scal'"),
        ('a,Activation,"scale=1,5",4,f16', "scale is '1,5'"),
        ("a,Activation,dim=1 dim=2,4,f16", "twice"),
        ("a,Activation,gelu,4,f16", "parameters has 'gelu'"),
        ("a,Activation,,,f16", "shapes is empty"),
        ('a,Activation,,"4,8",f16', "shapes has '4,8'"),
        ("a,Activation,,99999x99999,f16", "limit"),
        ("a,Activation,,4,half", "types has 'half'"),
        ("a,Activation,,4,f16 f16", "types has 2 items"),
        ("a,Activation,,4,f16,[5..-5]", "upwards"),
        ("a,Activation,,4,f16,[0..1e9]", "cannot hold"),
        ("a,Activation,,4,i8,{300}", "from -128 to 127"),
        ("a,Activation,,4,f16,,failure", "status is 'failure'"),
        ("a,Activation,,4,f16,,,5", "'5' is in no column"),
        ("a,AllReduce,rankSize=2,4,f16", "rankSize=1"),
        ('"a,Activation,,4,f16\nb,Activation,,4,f16', "quote"),
        ("名,Activation,,4,f16".encode("gbk"), "not UTF-8"),
    ],
)
def test_a_bad_row_is_named_by_its_line_and_nothing_runs(test, row, words):
    row = row.encode() if isinstance(row, str) else row
    status, printed, rows = test(CLEAN.encode() + b"\n" + row)
    assert (status, rows) == (2, [])
    assert printed.startswith("uncanny: test: my cases.csv: line 6: ")
    assert words in printed


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", [], "no line is a header"),
        (HEADER, [], "no case"),
        (CLEAN.replace("range", "ranges"), [], "line 1: there is no column 'ranges'; is it range?"),
        ("operation,shapes\nSort,4\n", [], "needs the column types"),
        ("operation,shapes,types,version\nSort,4,f16,2\n", [], "this release reads version 1"),
        (CLEAN.encode("utf-16"), [], "not UTF-8"),
        (CLEAN, ["--report", "./my cases.csv"], "would replace it"),
        (CLEAN, ["--report", "nowhere/report.csv"], "nowhere/report.csv: No such file"),
    ],
)
def test_a_bad_file_is_refused_and_kept(test, content, options, words):
    status, printed, rows = test(content, *options)
    assert (status, rows) == (2, [])
    assert words in printed
    assert Path("my cases.csv").stat().st_size == len(content)


def test_a_wrong_status_fails_and_names_stay_text(test):
    status, printed, rows = test(
        HEADER + "=1+1,Activation,activationType=1,4,f16,,8\n@b,Activation,,4,f16,,\n"
    )
    assert status == 1
    assert "0 passed, 2 failed" in printed
    assert [row["name"] for row in rows] == ["'=1+1", "'@b"]
    assert rows[0]["message"] == "the status is 0, not 8"
    assert rows[1]["message"].startswith("the status is 1, not 0: CreateOperation: activationType")


def test_the_sdks_command_finds_the_package(sdk, build_dir, tmp_path):
    (tmp_path / "my cases.csv").write_bytes(CLEAN.replace("swish", "激活").encode())
    (tmp_path / "csv.py").write_text("raise SystemExit(9)")
    env = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONIOENCODING": "ascii",
    }
    words = ("uncanny", "test", "my cases.csv")
    missing = sdk.run(*words, env=env, cwd=tmp_path, check=False)
    assert missing.returncode == 1
    assert "needs the package uncanny-cann" in missing.stderr
    found = sdk.run(*words, env=env | {"PYTHONPATH": build_dir / "python"}, cwd=tmp_path)
    assert "3 passed, 0 failed" in found.stdout
