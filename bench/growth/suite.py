"""A store file that grows by itself, one that is full, and what it takes up.

Every store is a new file, on the disk of the build or in /dev/shm; each needs 600 MB free. Figures
are medians of three runs.
"""

import statistics
import subprocess
import tempfile
from pathlib import Path

from report import BUILD, Comparison, Table, comparison_table, figure

MILLION = 1_000_000
DEFAULT_KEYS = 250_000
LONGEST_PAUSE_MS = 20
FULL_RATIO = 3
BYTES_PER_KEY = 48
BYTES_PER_KEY_GROWN = 64
ROUNDS = 3


def output(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def figures(program: str, *arguments: int, place: Path = Path("/dev/shm")) -> list[float]:
    """The median of each number that the program prints."""
    runs = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory(dir=place) as directory:
            line = output(BUILD / "bench/growth" / program, Path(directory) / "store", *arguments)
        runs.append([float(word) for word in line.split()])
    return [statistics.median(column) for column in zip(*runs)]


def verdict(value: float, most: float, unit: str) -> str:
    return f"≤ {most:g} {unit}: {'met' if value <= most else 'missed'}"


def growth() -> Table:
    rows = []
    for name, place in (("disk", BUILD), ("tmpfs", Path("/dev/shm"))):
        longest_ns, mean_ns, each = figures("bench_growth", 10 * MILLION, place=place)
        longest_ms = longest_ns / 1e6
        rows += [
            [f"Longest take, {name}", f"{figure(longest_ms)} ms",
             verdict(longest_ms, LONGEST_PAUSE_MS, "ms")],
            [f"Average take, {name}", f"{figure(mean_ns)} ns", ""],
            [f"Most bytes a key past a million, {name}", figure(each),
             verdict(each, BYTES_PER_KEY_GROWN, "bytes")],
        ]
    return Table("A default store that is given 10 million keys", ["", "", "Target"], rows)


def full() -> Table:
    new, live, new_in_full, live_in_full = figures("bench_full", DEFAULT_KEYS)

    def beside(work: str, ours: float, normal_work: str, normal: float) -> Comparison:
        return Comparison(work, ours, normal_work, normal, "ns", ours / normal, FULL_RATIO, True)

    return comparison_table(
        f"A take in a full store of {DEFAULT_KEYS:,} keys",
        [
            beside("a live key", live_in_full, "the same, half full", live),
            beside("a new key, turned away", new_in_full, "a new key, while it fills", new),
        ],
    )


def size() -> Table:
    rows = []
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        store = Path(directory) / "store"
        for name, keys in (("Made for", MILLION), ("Resized to", 10 * MILLION)):
            output(BUILD / "ration", "take", "k", "9/s", "--store", f"file:{store}?keys={keys}")
            each = store.stat().st_blocks * 512 / keys
            rows.append([f"{name} {keys:,}", figure(each), verdict(each, BYTES_PER_KEY, "bytes")])
    title = "A store file's size, with the default log space"
    return Table(title, ["Keys", "Bytes a key", "Target"], rows)


def run() -> list[Table]:
    return [growth(), full(), size()]
