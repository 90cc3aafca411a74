"""Prints docs/operator-table.md, from the headers in include/aclnnop."""

import re
from pathlib import Path

HEADERS = Path(__file__).resolve().parent.parent / "include/aclnnop"
FIRST_PHASE = re.compile(r"aclnn(\w+?)(?:GetWorkspaceSize)?\((?!void \*workspace)([^;]*)\);")
OPENING = """# Operator table

What all operators share is in [operators](operators.md). Each header has the exact declarations.
`scripts/operator_table.py` makes this page from them.

| Header in `aclnnop/` | Operators, without `aclnn` | Meaning |
|---|---|---|"""


def signature(name: str, parameters: str) -> str:
    names = re.findall(r"(\w+)\s*(?:,|$)", parameters)
    own = [each for each in names if each not in ("workspaceSize", "executor")]
    return f"`{name}({', '.join(each.replace('Optional', '?') for each in own)})`"


def meaning(text: str) -> str:
    """The header's comments, as plain text in a cell."""
    comments = " ".join(re.findall(r"/\*(.*?)\*/", text, re.DOTALL))
    words = re.sub(r"\n \*", " ", comments).split()
    return re.sub(r"([*|<\[_])", r"\\\1", " ".join(words))


def main() -> None:
    print(OPENING)
    for header in sorted(HEADERS.glob("*.h")):
        text = header.read_text(encoding="utf-8")
        code = " ".join(re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL).split()).replace("( ", "(")
        if operators := [signature(*found) for found in FIRST_PHASE.findall(code)]:
            print(f"| `{header.name}` | {'<br>'.join(operators)} | {meaning(text)} |")


if __name__ == "__main__":
    main()
