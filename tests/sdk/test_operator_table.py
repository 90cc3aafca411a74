import sys


def test_the_operator_table_is_current(run, source_dir):
    made = run(sys.executable, source_dir / "scripts/operator_table.py").stdout
    page = (source_dir / "docs/operator-table.md").read_text(encoding="utf-8")
    assert page == made, "run: python3 scripts/operator_table.py > docs/operator-table.md"
