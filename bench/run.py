"""Runs the named benchmark suites, or all of them, and prints their tables as Markdown."""

import importlib
import sys
from pathlib import Path

from report import spread_note

SUITES = sorted(path.parent.name for path in Path(__file__).parent.glob("*/suite.py"))


def main(names: list[str]) -> int:
    unknown = [name for name in names if name not in SUITES]
    if unknown:
        print(f"there is no suite {unknown[0]!r}; choose from {', '.join(SUITES)}", file=sys.stderr)
        return 2
    for name in names or SUITES:
        for table in importlib.import_module(f"{name}.suite").run():
            print(table.markdown(), flush=True)
        print(spread_note(), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
