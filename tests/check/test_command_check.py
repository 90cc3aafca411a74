"""`uncanny check` and the sink of findings, apart from any real rule."""

import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest

HERE = Path(__file__).parent
SOURCE = HERE / "command_program.c"
ODD = b"\"q\" \\ '$(touch injected)' {0} [a](1) %s \x1b[2J\n\t\xff\xed\xa0\x80\xc0\xaf \xe7\xae\x97"


def line_of(mark):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"@{mark}"))


@pytest.fixture(scope="module")
def compile_program(run, source_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    sink = [*(source_dir / "src/check").glob("finding*.c"), source_dir / "src/check/report.c"]
    flags = ["-shared", "-fPIC", "-pthread", "-D_GNU_SOURCE", f"-I{source_dir}/src"]
    run("cc", *flags, HERE / "command_rules.c", *sink, "-o", folder / "rules.so")

    def compile_to(program, *flags, source=SOURCE):
        run("cc", *flags, f"-I{HERE}", source, folder / "rules.so", "-pthread", "-o", program)
        return program

    return compile_to


@pytest.fixture(scope="module")
def program(compile_program, tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("program") / "program", "-g")


def test_a_finding_says_what_where_and_how_to_cure(check, program):
    run = check(program, "spill", "milk was spilt", cwd=HERE)
    assert run.marks("spill") == ["spill", "earlier"]
    assert run.stderr == (
        "uncanny: error: milk was spilt [spill]\n"
        f"  spilt at command_program.c:{line_of('spill')} in main\n"
        "    | spill(words[++i], earlier);         // @spill\n"
        f"  filled at command_program.c:{line_of('earlier')} in main\n"
        "    | const void *earlier = take_place(); // @earlier\n"
        "  cure: Mop it up.\n\n"
        f"         1 x error spill at command_program.c:{line_of('spill')}\n"
        "uncanny: 1 error, 0 warnings.\n"
    )


@pytest.mark.parametrize(
    ("steps", "status", "count"),
    [
        ([], 0, "0 errors, 0 warnings"),
        (["7"], 7, "0 errors, 0 warnings"),
        (["nowhere"], 0, "0 errors, 1 warning"),
        (["spill", "x"], 1, "1 error, 0 warnings"),
        (["spill", "x", "7"], 7, "1 error, 0 warnings"),
    ],
)
def test_the_status_is_the_programs_or_1_for_errors(check, program, steps, status, count):
    run = check(program, *steps)
    assert (run.status, run.stderr.splitlines()[-1]) == (status, f"uncanny: {count}.")


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-no-pie"]], ids="".join)
def test_callers_tell_findings_apart_every_time(check, compile_program, tmp_path, flags):
    run = check(compile_program(tmp_path / "program", "-g", *flags), *["callers"] * 3)
    places = [finding["places"][0] for finding in run.findings]
    assert [[frame["line"] for frame in [place, *place["callers"]]] for place in places] == [
        [line_of("wrapper"), line_of("first")],
        [line_of("wrapper"), line_of("second")],
        [line_of("inlined"), line_of("third")],
    ]
    assert [finding["count"] for finding in run.findings] == [3, 3, 3]


@pytest.mark.parametrize(
    ("steps", "count"),
    [
        (["copies"], 2),
        (["threads"], 400000),
        (["fork", "fork", "copies"], 8),
        (["copies", "fork", "copies"], 6),
        (["close", "copies"], 2),
    ],
)
def test_repeats_are_merged(check, program, steps, count):
    assert check(program, *steps).only("spill")["count"] == count


def test_separate_processes_are_merged(check, program, tmp_path):
    script = '"$0" spill a & "$0" spill a nowhere & wait'
    run = check("sh", "-c", script, program, env={"TMPDIR": "."}, cwd=tmp_path)
    assert (run.only("spill")["count"], run.only("smell")["count"], run.status) == (2, 1, 1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("step", "number"), [("kill", signal.SIGKILL), ("trap", signal.SIGSEGV)])
def test_a_crash_loses_nothing(check, program, step, number):
    run = check(program, "copies", "copies", step)
    assert (run.status, run.only("spill")["count"]) == (128 + number, 4)
    assert f"was ended by signal {number:d}" in run.stderr
    assert step == "kill" or run.marks("trap") == ["trap"]


@pytest.mark.parametrize(("steps", "status"), [([], -signal.SIGTERM), (["polite"], 1)])
def test_a_hanging_program_shows_its_findings_and_can_be_stopped(
    sdk, program, tmp_path, steps, status
):
    report = tmp_path / "report.json"
    words = [sdk.kit / "bin/uncanny", "check", "--json", report, program, *steps, "copies", "hang"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as command:
        assert "[spill]" in command.stderr.readline()
        command.terminate()
        assert command.stderr.read().endswith("1 error, 0 warnings.\n")
    assert command.returncode == status
    assert json.loads(report.read_text())["errors"] == 1


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [("./missing", 127, "cannot run"), (SOURCE, 126, "cannot run"), ("true", 1, "never loaded")],
)
def test_a_run_that_checked_nothing_is_not_clean(check, tmp_path, command, status, cause):
    run = check(command, options=["--sarif", tmp_path / "s"])
    assert run.status == status
    assert cause in run.report["problem"]
    assert cause in run.stderr
    assert "0 errors" not in run.stderr
    sarif = json.loads((tmp_path / "s").read_text())
    assert sarif["runs"][0]["invocations"][0]["executionSuccessful"] is False


def test_too_many_findings_are_not_a_clean_run(check, program):
    run = check(program, "flood", options=["--ignore", "smell"])
    assert (run.status, run.report["ignored"]) == (1, 65534)
    assert "lacks 4466 findings" in run.report["problem"]


def test_missing_lines_are_explained(check, sdk, run, compile_program, program, tmp_path):
    bare = check(compile_program(tmp_path / "bare"), "spill", "x", cwd=tmp_path)
    place = bare.only("spill")["places"][0]
    assert (place["file"], place["function"], place["callers"]) == (None, "main", [])
    assert bare.stderr.count("build bare with -g") == 1
    words = [sdk.kit / "bin/uncanny", "check", program, "spill", "x"]
    assert "install addr2line" in run(*words, env={"PATH": tmp_path}, check=False).stderr


def test_any_name_stays_text(check, compile_program, tmp_path):
    folder = tmp_path / os.fsdecode(ODD)
    folder.mkdir()
    (tmp_path / ".git").mkdir()
    source = Path(shutil.copy(SOURCE, folder))
    odd = compile_program(folder / "program", "-g", source=source)
    steps = ["spill", os.fsdecode(ODD), "smell", "not here.cpp", "nowhere"]
    run = check(odd, *steps, options=["--sarif=out.sarif"], cwd=folder)
    finding = run.only("spill")
    assert finding["message"] == ODD.decode(errors="replace")
    assert finding["places"][0]["file"] == os.fsencode(source).decode(errors="replace")
    assert "\x1b" not in run.stderr
    assert not (folder / "injected").exists()

    sarif = json.loads((folder / "out.sarif").read_bytes().decode())["runs"][0]
    assert [rule["id"] for rule in sarif["tool"]["driver"]["rules"]] == ["spill", "smell"]
    assert [result["level"] for result in sarif["results"]] == ["error", "warning", "warning"]
    spill, smell, _ = (result["locations"][0]["physicalLocation"] for result in sarif["results"])
    assert unquote_to_bytes(spill["artifactLocation"]["uri"]) == ODD + b"/command_program.c"
    assert spill["region"] == {"startLine": line_of("spill")}
    assert smell["artifactLocation"]["uri"] == "not%20here.cpp"
    assert r"{{0}} \[a\](1)" in sarif["results"][0]["message"]["text"]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("spill", ["smell"]),
        ("\ufeff# ours\r\n\r\n  SPILL  # why\r\nSmell\r", []),
        (f"spill command_program.c:{line_of('spill')}", ["smell"]),
        (f"spill\ttests\\check\\command_program.c:{line_of('earlier')}", ["smell"]),
        ("spill command_program.c:1", ["spill", "smell"]),
        ("spill program.c", ["spill", "smell"]),
        ("smell command_program.c", ["spill", "smell"]),
        ("* main", ["smell"]),
        ("* ./my kernels/*", ["spill"]),
        ("k[1].cpp:1", ["spill"]),
    ],
)
def test_an_ignore_file(check, program, tmp_path, text, left):
    (tmp_path / "known").write_bytes(text.encode())
    steps = ["spill", "x", "smell", "my kernels/k[1].cpp"]
    run = check(program, *steps, options=["--ignore", "known"], cwd=tmp_path)
    assert (run.rules, run.report["ignored"], run.status) == (left, 2 - len(left), "spill" in left)
    assert ("[spill]" in run.stderr) == ("spill" in left)
    assert ("known:1: " in run.stderr) == (len(left) == 2)


def test_an_ignored_name_may_also_be_the_programs(check, program, tmp_path):
    shutil.copy(program, tmp_path / "spill")
    options = ["--ignore", "spill", "--ignore=smel"]
    run = check("./spill", "copies", "nowhere", options=options, cwd=tmp_path)
    assert run.rules == ["smell"]
    assert "--ignore smel matched no finding" in run.stderr
    assert run.stderr.endswith("0 errors, 1 warning, 1 ignored.\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "needs a program"),
        (["--json", "--", "./program"], "--json needs a value"),
        (["--ignore"], "--ignore needs a value"),
        (["--jsonl", "a", "./program"], "no option '--jsonl'"),
        (["--json", "no/such", "./program"], "cannot write no/such"),
        (["--json", "a", "--sarif", "./a", "./program"], "would overwrite"),
        (["--json", "program", "./program"], "would overwrite"),
        (["--ignore", "missing.txt", "./program"], "cannot read missing.txt"),
        (["--ignore", "wide.txt", "./program"], "save it as UTF-8"),
        (["--ignore", "bad.txt", "./program"], "bad.txt:2: 'spill a.c:3-5'"),
    ],
)
def test_bad_usage_is_refused_before_the_run(sdk, tmp_path, words, message):
    (tmp_path / "program").write_text("#!/bin/sh\necho ran\n")
    (tmp_path / "program").chmod(0o755)
    (tmp_path / "wide.txt").write_text("spill\n", encoding="utf-16")
    (tmp_path / "bad.txt").write_bytes(b"smell\r\nspill a.c:3-5\r\n")
    result = sdk.run("uncanny", "check", *words, cwd=tmp_path, check=False)
    assert result.returncode != 0
    assert result.stdout == ""
    assert message in result.stderr


@pytest.mark.parametrize(
    ("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_a_terminal_gets_colour(sdk, program, env, coloured):
    screen, terminal = pty.openpty()
    words = [sdk.kit / "bin/uncanny", "check", program, "nowhere"]
    subprocess.run(words, stderr=terminal, env=env, check=True)
    assert (b"\x1b[1;33mwarning" in os.read(screen, 4096)) == coloured
    os.close(screen)
    os.close(terminal)


def test_without_the_command_the_library_prints(run, program):
    steps = ["spill", "a", "spill", "b", "smell", "k.cpp", "fork"]
    lines = run(program, *steps, env={"UNCANNY_CHECK": 1}).stderr.splitlines()
    assert lines[0] == "uncanny: error: a [spill]"
    assert lines[1].startswith(f"  spilt at {program}+0x")
    assert lines[3:] == [
        "  cure: Mop it up.",
        "uncanny: warning: it smells [smell]",
        "  smelt at k.cpp:1",
        "  cure: Open a window.",
        "uncanny: 1 error, 1 warning. For source lines, run `uncanny check -- PROGRAM`.",
    ]
