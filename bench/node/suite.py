"""The Node package on the file store, beside rate-limiter-flexible in its own memory.

Each contestant is one process that cycles through 1,000 keys under a fixed window that never fills,
and reads each answer. rate-limiter-flexible has only promises, so each of its takes is awaited; it
shares nothing with other processes. The store is in /dev/shm. Figures are medians of 11 short
rounds, in which the contestants take turns.
"""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from peers import node_modules
from report import BUILD, Comparison, Table, comparison_table, medians

CONTESTANTS = ["rule", "prepared", "policy", "awaited", "flexible"]
PEER = "rate-limiter-flexible, in memory"


def measure_ns(name: str) -> float:
    script = str(Path(__file__).with_name("contestants.js"))
    environment = os.environ | {"NODE_PATH": str(node_modules())}
    with tempfile.TemporaryDirectory(prefix="ration-bench-", dir="/dev/shm") as directory:
        command = ["node", script, name, directory, str(BUILD / "node/ration")]
        return float(subprocess.check_output(command, env=environment))


def run() -> list[Table]:
    ns = medians({name: partial(measure_ns, name) for name in CONTESTANTS}, rounds=11)

    def beside_peer(work: str, name: str, target: float | None = None) -> Comparison:
        ratio = ns["flexible"] / ns[name]
        return Comparison(work, ns[name], PEER, ns["flexible"], "ns", ratio, target)

    comparisons = [
        beside_peer("`limit()` with rule text, and `takeSync()`", "rule", target=1),
        beside_peer("`takeSync()` alone", "prepared", target=1),
        beside_peer("`policy()` and `takeSync()`", "policy"),
        beside_peer("`limit()` and `await take()`", "awaited"),
    ]
    return [comparison_table("Node, on the file store", comparisons)]
