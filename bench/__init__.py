"""The benchmark. docs/performance.md gives the method; `python -m bench --help` the options."""
