"""The first release, built from the repository's history, for the suites that compare with it."""

import functools
import subprocess
from pathlib import Path

from report import BUILD, SOURCE

COMMIT = "f842dd9"


@functools.cache
def first_release() -> Path:
    """Its source tree, with the command and the libraries in build/ under it."""
    tree = BUILD / "first-release"
    if not (tree / "CMakeLists.txt").exists():
        archive = subprocess.run(["git", "archive", COMMIT], cwd=SOURCE, stdout=subprocess.PIPE)
        if archive.returncode != 0:
            raise SystemExit(f"commit {COMMIT} is needed: use a clone with its whole history")
        tree.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)
    configure = ["cmake", "-S", ".", "-B", "build", "-G", "Ninja", "-DRATION_PHP=OFF"]
    for command in configure, ["cmake", "--build", "build"]:
        subprocess.run(command, cwd=tree, stdout=subprocess.DEVNULL, check=True)
    return tree
