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
MILLION = 1_000_000
GO = "Go x/time/rate + sync.Map"


def output(*command: object, env: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, env=env).stdout


def on_new_file(program: str, options: str, *arguments: object) -> str:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        url = f"file:{directory}/store?{options}"
        return output(BUILD / "bench/local" / program, url, *arguments)


def size_for(keys: int) -> str:
    """The default store, unless the keys need a larger one, which they then fill."""
    return f"keys={keys}" if keys > 1000 else ""


def takes(rule: str, keys: int, processes: int = 1, mode: str = "single", size: str = "") -> float:
    return float(on_new_file("bench_takes", size or size_for(keys), rule, keys, processes, mode))


def takes_in_memory(keys: int) -> float:
    return float(output(BUILD / "bench/local/bench_takes", "memory:", WINDOW, keys, 1, "single"))


def log_takes(limit: int, outcome: str) -> float:
    return float(on_new_file("bench_log_length", "", limit, outcome))


def go(keys: int, threads: int = 1) -> float:
    return float(output(go_program(HERE / "go_rate.go"), keys, threads))


def node() -> float:
    env = os.environ | {"NODE_PATH": str(node_modules())}
    return float(output("node", HERE / "flexible.js", env=env))


def bytes_per_key(keys: int) -> float:
    """The whole file, default log space included."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        store = Path(directory) / "store"
        output(BUILD / "ration", "take", "k", "1/s", "--store", f"file:{store}?keys={keys}")
        return store.stat().st_size / keys


def measure() -> dict[str, float]:
    few: dict[str, Callable[[], float]] = {
        "window": partial(takes, WINDOW, 1000),
        "go": partial(go, 1000),
        "bucket": partial(takes, BUCKET, 1000),
        "hot": partial(takes, WINDOW, 1, 2),
        "go hot": partial(go, 1, 2),
    }
    many: dict[str, Callable[[], float]] = {
        "window 1M": partial(takes, WINDOW, MILLION),
        "2 processes": partial(takes, WINDOW, MILLION, 2),
        "batch": partial(takes, WINDOW, MILLION, mode="batch"),
        "bucket 1M": partial(takes, BUCKET, MILLION),
        "go 1M": partial(go, MILLION),
        "node": node,
    }
    for outcome in ("accepted", "refused"):
        for limit in (100, 100_000):
            many[f"log {limit} {outcome}"] = partial(log_takes, limit, outcome)
    return medians(few, 9) | medians(many, 5)


def comparisons(ns: dict[str, float]) -> list[Comparison]:
    def faster(work: str, ours: str, peer_name: str, peer: str, target: float) -> Comparison:
        return Comparison(work, ns[ours], peer_name, ns[peer], "ns", ns[peer] / ns[ours], target)

    def long_log(outcome: str) -> Comparison:
        long, short = ns[f"log 100000 {outcome}"], ns[f"log 100 {outcome}"]
        work = f"sliding log, limit 100,000, {outcome}"
        return Comparison(work, long, "ration, limit 100", short, "ns", long / short, 1.5, True)

    size = bytes_per_key(MILLION)
    return [
        faster("window, 1,000 keys", "window", GO, "go", 3),
        faster("bucket, 1,000 keys", "bucket", GO, "go", 3),
        faster("window, 1,000,000 keys", "window 1M", GO, "go 1M", 3.5),
        faster("bucket, 1,000,000 keys", "bucket 1M", GO, "go 1M", 3.5),
        faster("one hot key, 2 processes", "hot", f"{GO}, 2 threads", "go hot", 2),
        faster("window, 1,000 keys", "window", "rate-limiter-flexible", "node", 8),
        faster("1,000,000 keys, 2 processes", "2 processes", "ration, 1 process", "window 1M", 1.8),
        faster("1,000,000 keys, batches of 64", "batch", "ration, single takes", "window 1M", 2.5),
        long_log("accepted"),
        long_log("refused"),
        Comparison(
            "file size per key, 1,000,000 keys",
            size,
            "nginx limit_req, as documented",
            128,
            "B",
            size / 128,
            48 / 128,
            True,
        ),
    ]


def other_work() -> Table:
    runs: dict[str, Callable[[], float]] = {
        "file:, 1,000 keys": partial(takes, WINDOW, 1000),
        "memory:, 1,000 keys": partial(takes_in_memory, 1000),
        "file:, 1,000,000 keys": partial(takes, WINDOW, MILLION),
        "memory:, 1,000,000 keys": partial(takes_in_memory, MILLION),
        "file:, 900,000 keys, 90% full": partial(takes, WINDOW, 900_000, size=size_for(MILLION)),
        "file:, 1,000 keys, all refused": partial(takes, "1/h", 1000, mode="refused"),
        "file:, 1,000 keys, 2 processes": partial(takes, WINDOW, 1000, 2),
        "file:, 1,000 keys, 8 processes": partial(takes, WINDOW, 1000, 8),
        "file:, one hot key, 8 processes": partial(takes, WINDOW, 1, 8),
        "file:, 10,000,000 keys": partial(takes, WINDOW, 10 * MILLION),
    }
    rows = [[work, figure(ns), figure(1000 / ns)] for work, ns in medians(runs, 3).items()]
    return Table(
        "Local stores: other work", ["Window takes", "ns per take", "Million a second"], rows
    )


def latency() -> Table:
    rows = [
        [
            f"{keys:,}",
            *on_new_file("bench_takes", size_for(keys), WINDOW, keys, 1, "latency").split(),
        ]
        for keys in (1000, MILLION)
    ]
    title = "Local stores: latency in ns, with one more reading of the clock"
    return Table(title, ["Keys", "p50", "p99", "p99.9"], rows)


def run() -> list[Table]:
    ns = measure()
    groups = {
        "1,000 keys": {
            "ration, window": ns["window"],
            "ration, bucket": ns["bucket"],
            GO: ns["go"],
            "rate-limiter-flexible": ns["node"],
        },
        "1,000,000 keys": {
            "ration, batches of 64": ns["batch"],
            "ration, window": ns["window 1M"],
            "ration, bucket": ns["bucket 1M"],
            GO: ns["go 1M"],
        },
        "One hot key, two callers": {"ration, processes": ns["hot"], GO: ns["go hot"]},
    }
    (BUILD / "performance.svg").write_text(bar_chart("Nanoseconds per take", groups))
    return [
        comparison_table("Local stores", comparisons(ns)),
        other_work(),
        latency(),
    ]
