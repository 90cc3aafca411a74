"""Checks each folder's includes against the table of layers in docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROW = re.compile(r"^\| `([\w/]+)` \|.*\|(.*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"](?:\.\./)*(?:src/)?(\w+)/([^">]+)', re.MULTILINE)


def main() -> int:
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    layers = {folder: set(re.findall(r"\w+", uses)) for folder, uses in ROW.findall(page)}
    faults = [
        f"src/{folder.name} is not in the table"
        for folder in (ROOT / "src").iterdir()
        if f"src/{folder.name}" not in layers
    ]
    for folder, allowed in layers.items():
        for path in sorted((ROOT / folder).rglob("*")):
            if path.suffix not in (".c", ".h", ".cpp"):
                continue
            for layer, rest in INCLUDE.findall(path.read_text(encoding="utf-8")):
                internal = (ROOT / "src" / layer / rest).exists()
                if internal and layer not in allowed and f"src/{layer}" != folder:
                    faults.append(f"{path.relative_to(ROOT)} may not include {layer}/{rest}")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
