"""Building programs against the installed SDK, and running them under `uncanny check`."""

import itertools
import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Checked:
    """A run. `report` is what --json wrote; docs/checking.md describes it."""

    status: int
    stdout: str
    stderr: str
    report: dict

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def rules(self):
        """The findings' names, in the order in which they were made."""
        return [finding["rule"] for finding in self.findings]

    def only(self, rule):
        """The one finding of a rule."""
        found = [finding for finding in self.findings if finding["rule"] == rule]
        assert len(found) == 1, self.stderr
        return found[0]

    def marks(self, rule):
        """For each place of the rule's one finding, the NAME of a comment `@NAME` on its line."""
        return [mark_of(place) for place in self.only(rule)["places"]]


def mark_of(place):
    """The place as "FILE:LINE" if its line has no mark, so that a failure shows where it is."""
    if not place["file"]:
        return None
    line = Path(place["file"]).read_bytes().splitlines()[place["line"] - 1]
    mark = re.search(rb"(?://|/\*) *@([\w-]+)", line)
    return mark[1].decode() if mark else f"{place['file']}:{place['line']}"


@pytest.fixture(scope="session")
def build(sdk, tmp_path_factory):
    """build(*sources_and_flags) gives a program with line numbers, built once for the session.

    A relative source is in this folder. C is built by cc, and anything else by `uncanny cc`.
    """
    programs = {}

    def build_once(*words):
        if words not in programs:
            here = Path(__file__).parent
            given = [here / word if (here / word).is_file() else word for word in map(str, words)]
            program = tmp_path_factory.mktemp("program") / Path(words[0]).stem
            if str(words[0]).endswith(".c"):
                folders = [f"-I{sdk.kit}/include", f"-L{sdk.kit}/lib64"]
                libraries = ["-luncanny", "-pthread", "-lm"]
                sdk.run("cc", "-g", *given, *folders, *libraries, "-o", program)
            else:
                sdk.run("uncanny", "cc", "-g", *given, "-o", program)
            programs[words] = program
        return programs[words]

    return build_once


@pytest.fixture(scope="session")
def check(sdk, tmp_path_factory):
    """check(program, *arguments, options=[...], env=, cwd=, timeout=) gives a Checked."""
    folder = tmp_path_factory.mktemp("reports")
    numbers = itertools.count()

    def run_checked(*command, options=(), **more):
        path = folder / f"{next(numbers)}.json"
        words = ["uncanny", "check", "--json", path, *options, "--", *command]
        result = sdk.run(*words, check=False, **more)
        assert path.exists(), result.stderr
        report = json.loads(path.read_bytes().decode())
        return Checked(result.returncode, result.stdout, result.stderr, report)

    return run_checked
