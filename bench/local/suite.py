"""The local stores, beside limiters that live in one process and share nothing.

Every contestant takes on the same 17-byte keys, picked at random, after each key has been taken
once. ration is called through the shared library, on a file in /dev/shm, with the system's clock.
Each figure is the median of runs that alternate between the contestants.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from chart import bar_chart
from peers import go_program, node_modules
from report import BUILD, Comparison, Table, comparison_table, figure, medians

HERE = Path(__file__).parent
WINDOW = "2000000000/h"
BUCKET = "1/s bucket burst=2000000000"
TWO_RULES = "2000000000/h bucket, 2000000000/day"
MILLION = 1_000_000
GO = "Go x/time/rate + sync.Map"
FLEXIBLE = "rate-limiter-flexible"


def output(*command: object, env: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, env=env).stdout


def on_new_file(program: str, options: str, *arguments: object) -> str:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        url = f"file:{directory}/store?{options}"
        return output(BUILD / "bench/local" / program, url, *arguments)


def takes(rule: str, keys: int = 1000, processes: int = 1, mode: str = "single",
          policy: str | None = None) -> float:
    """On the default store, unless the keys need a larger one, which they then fill."""
    size = "keys=6000000" if mode == "new" else f"keys={keys}" if keys > 1000 else ""
    setting = [] if policy is None else [policy]
    return float(on_new_file("bench_takes", size, rule, keys, processes, mode, *setting))


def takes_in_memory(keys: int) -> float:
    return float(output(BUILD / "bench/local/bench_takes", "memory:", WINDOW, keys, 1, "single"))


def log_takes(limit: int, outcome: str) -> float:
    return float(on_new_file("bench_log_length", "", limit, outcome))


def go(keys: int, threads: int = 1) -> float:
    return float(output(go_program(HERE / "go_rate.go"), keys, threads))


def node() -> float:
    env = os.environ | {"NODE_PATH": str(node_modules())}
    return float(output("node", HERE / "flexible.js", env=env))


def peers() -> Table:
    """A bucket beside a bucket, and a window beside a window."""
    ns = medians({
        "bucket": partial(takes, BUCKET),
        "go": partial(go, 1000),
        "hot bucket": partial(takes, BUCKET, 1, 2),
        "hot go": partial(go, 1, 2),
        "bucket 1M": partial(takes, BUCKET, MILLION),
        "go 1M": partial(go, MILLION),
        "window": partial(takes, WINDOW),
        "node": node,
    })
    rows = [
        ("Bucket, 1,000 keys", "bucket", GO, "go"),
        ("Bucket, 1,000,000 keys", "bucket 1M", GO, "go 1M"),
        ("Bucket, one key, two callers", "hot bucket", GO, "hot go"),
        ("Window, 1,000 keys", "window", FLEXIBLE, "node"),
    ]
    groups = {work: {"ration": ns[ours], name: ns[peer]} for work, ours, name, peer in rows}
    (BUILD / "performance.svg").write_text(bar_chart("Nanoseconds per take", groups))
    return comparison_table("Local stores, beside other limiters", [
        Comparison(work, ns[ours], name, ns[peer], "ns", ns[peer] / ns[ours])
        for work, ours, name, peer in rows])


def kinds() -> Table:
    plain = "a policy with one window"
    rows: dict[str, tuple[Callable[[], float], float]] = {
        "A calendar quota": (partial(takes, "2000000000/month calendar", policy=""), 2),
        "A unit": (partial(takes, "1000000000000 tokens/h", policy=""), 2),
        "A penalty": (partial(takes, WINDOW, policy="penalty = 1m"), 2),
        "A blocked key": (partial(takes, WINDOW, mode="blocked", policy=""), 2),
        "A lease": (partial(takes, "64 concurrent", policy=""), 4),
    }
    ns = medians({plain: partial(takes, WINDOW, policy=""),
                  **{work: measure for work, (measure, _) in rows.items()}})
    return comparison_table("Local stores: a take under each kind of policy", [
        Comparison(work, ns[work], plain, ns[plain], "ns", ns[work] / ns[plain], target, True)
        for work, (_, target) in rows.items()])


def other_work() -> Table:
    runs: dict[str, Callable[[], float]] = {
        "Policy, two rules": partial(takes, TWO_RULES, policy=""),
        "Window, all refused": partial(takes, "1/h", mode="refused"),
        "Sliding log": partial(takes, "1000/ms sliding"),
        "Window, 1,000,000 keys": partial(takes, WINDOW, MILLION),
        "The same in batches of 64": partial(takes, WINDOW, MILLION, mode="batch"),
        "New keys": partial(takes, WINDOW, MILLION, mode="new"),
        "Window on memory:, 1,000 keys": partial(takes_in_memory, 1000),
        "Window on memory:, 1,000,000 keys": partial(takes_in_memory, MILLION),
        "Window, 1,000 keys, 2 processes": partial(takes, WINDOW, 1000, 2),
        "Window, 1,000,000 keys, 2 processes": partial(takes, WINDOW, MILLION, 2),
        "Window, one key, 8 processes": partial(takes, WINDOW, 1, 8),
        "Window, 10,000,000 keys": partial(takes, WINDOW, 10 * MILLION),
    }
    for outcome in ("accepted", "refused"):
        for limit in (100, 100_000):
            runs[f"A full sliding log of {limit:,}, {outcome}"] = partial(log_takes, limit, outcome)
    rows = [[work, figure(ns)] for work, ns in medians(runs, 3).items()]
    return Table("Local stores: other work", ["Work", "ns per take"], rows)


def latency() -> Table:
    rows = [[f"{keys:,}", *on_new_file("bench_takes", f"keys={max(keys, 250_000)}", WINDOW, keys, 1,
                                       "latency").split()]
            for keys in (1000, MILLION)]
    title = "Local stores: latency in ns, with one more reading of the clock"
    return Table(title, ["Keys", "p50", "p99", "p99.9"], rows)


def run() -> list[Table]:
    return [peers(), kinds(), other_work(), latency()]
