"""The Python package on the file store, beside the package `limits` in its own memory.

Each contestant is one process of the system's Python that cycles through 1,000 keys under a fixed
window that never fills, and reads each answer. `limits` gets its rule parsed beforehand, and shares
nothing with other processes. The store is in /dev/shm. Figures are medians of 11 short rounds, in
which the contestants take turns.
"""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from report import BUILD, Comparison, Table, comparison_table, medians

PYTHON = "/usr/bin/python3"  # Debian's, which has python3-limits
OPERATIONS = {
    "rule": 500_000,
    "prepared": 500_000,
    "policy": 500_000,
    "asyncio": 100_000,
    "limits": 100_000,
}


def measure_ns(name: str) -> float:
    script = str(Path(__file__).with_name("contestants.py"))
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    with tempfile.TemporaryDirectory(prefix="ration-bench-", dir="/dev/shm") as directory:
        command = [PYTHON, "-B", script, name, str(OPERATIONS[name]), directory]
        return float(subprocess.check_output(command, env=environment))


def run() -> list[Table]:
    ns = medians({name: partial(measure_ns, name) for name in OPERATIONS}, rounds=11)

    def beside_limits(work: str, name: str, target: float | None = None) -> Comparison:
        ratio = ns["limits"] / ns[name]
        return Comparison(work, ns[name], "`limits`, in memory", ns["limits"], "ns", ratio, target)

    comparisons = [
        beside_limits("`limit()` with rule text, and `take()`", "rule", target=5),
        beside_limits("`take()` alone", "prepared", target=5),
        beside_limits("`policy()` and `take()`", "policy"),
        beside_limits("`limit()` and `await take_async()`", "asyncio"),
    ]
    return [comparison_table("Python, on the file store", comparisons)]
