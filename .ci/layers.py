"""usage: layers.py [BUILD]

Fails on an include or a call that goes up the layers, or round in a circle. Includes are read from
the source, and calls from the symbols of the objects in BUILD (default: build).
"""

import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# From the top down. A folder may use those after it in the same row, and no others of that row.
LAYERS = [
    [f"src/{name}" for name in "tally api http config store algorithm rule os base".split()],
    [f"src/store/local/{name}" for name in ("file", "kinds", "space", "table")],
    ["src/store/redis/script", "src/store/redis/link"],
    ["cli", "server", "logs", "json"],
    ["server/http", "server/net", "server/core"],
]
PRODUCT = ["src", "cli", "server", "logs", "json", "bindings"]
HTTP_LIBRARY = "llhttp.h"

Use = tuple[Path, Path]


def includes(sources: set[Path]) -> Iterator[Use]:
    for source in sources:
        for name in re.findall(r'(?m)^#include "(.+)"', source.read_text()):
            for folder in [*source.parents, Path("src")]:
                if folder / name in sources:
                    yield source, folder / name
                    break


def program(source: Path) -> str:
    """Names are private to a program, but for the library's public functions."""
    top = source.parts[0]
    return source.parts[1] if top == "bindings" else "library" if top == "src" else "command"


def calls(sources: set[Path], build: Path) -> Iterator[Use]:
    defined: dict[tuple[str, str], Path] = {}
    needed: list[tuple[Path, str]] = []
    commands = (build / "compile_commands.json").read_text()
    for folder, output, name in re.findall(
            r'"directory": "(.+)",\s+"command": ".* -o (\S+) -c (\S+)"', commands):
        source = Path(name).resolve()
        source = source.relative_to(Path.cwd()) if source.is_relative_to(Path.cwd()) else source
        if source not in sources or output.startswith(("tests/", "bench/")):
            continue
        listing = subprocess.run(["nm", "--extern-only", "--portability", output], cwd=folder,
                                 check=True, stdout=subprocess.PIPE, text=True).stdout
        for symbol, kind, *_ in map(str.split, listing.splitlines()):
            if kind == "U":
                needed.append((source, symbol))
            elif kind == "T":
                defined[program(source), symbol] = source
    for source, symbol in needed:
        if (program(source), symbol) in defined:
            yield source, defined[program(source), symbol]


def upward(uses: set[Use]) -> Iterator[str]:
    for user, used in sorted(uses):
        for row in LAYERS:
            places = [[i for i, layer in enumerate(row) if path.is_relative_to(layer)]
                      for path in (user, used)]
            if all(places) and places[0] > places[1]:
                yield f"{user} uses {used}, which lies in a layer above it"
        if user.is_relative_to("src") != used.is_relative_to("src"):
            yield f"{user} uses {used}; the library and its front ends share only ration.h"


def circles(uses: set[Use]) -> Iterator[str]:
    """A source and its header count as one."""
    graph = defaultdict(set)
    for user, used in uses:
        if user.with_suffix("") != used.with_suffix(""):
            graph[str(user.with_suffix(""))].add(str(used.with_suffix("")))
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle: " + " uses ".join(circle)
            graph[circle[0]].remove(circle[1])


def main(build: str = "build") -> int:
    sources = {path for folder in PRODUCT for path in Path(folder).rglob("*.[ch]")
               if not {"node_modules", "build", "tests"} & set(path.parts)}
    uses = {*includes(sources), *calls(sources, Path(build))}
    faults = [*upward(uses), *circles(uses)]
    faults += [f"{path} includes {HTTP_LIBRARY}, which only server/http may" for path in sources
               if not path.is_relative_to("server/http") and HTTP_LIBRARY in path.read_text()]
    print("".join(f"{fault}\n" for fault in faults), end="", file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
