"""The PHP extension on the file store, beside Symfony's RateLimiter and a bare apcu_inc().

Each contestant is one PHP process, with OPcache, that cycles through 1,000 keys under a fixed
window that never fills, and reads each answer. Symfony keeps its counts in APCu and locks each key
with flock, without which it lets too many through. The store and the lock files are in /dev/shm.
Figures are medians of 21 short rounds, in which the contestants take turns.
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from report import BUILD, Comparison, Table, comparison_table, medians

OPERATIONS = {
    "take": 1_000_000,
    "rule": 300_000,
    "open": 100_000,
    "apcu": 1_000_000,
    "symfony": 5_000,
}
SETTINGS = [
    f"extension={BUILD}/ration.so",
    "extension=apcu",
    "zend_extension=opcache",
    "apc.enable_cli=1",
    "opcache.enable_cli=1",
]
SYMFONY = "Symfony RateLimiter, APCu and flock"


def measure_ns(name: str) -> float:
    php = ["php", "-n", *(f"-d{setting}" for setting in SETTINGS)]
    script = str(Path(__file__).with_name("contestants.php"))
    with tempfile.TemporaryDirectory(prefix="ration-bench-", dir="/dev/shm") as directory:
        command = [*php, script, name, str(OPERATIONS[name]), directory]
        return float(subprocess.check_output(command))


def run() -> list[Table]:
    ns = medians({name: partial(measure_ns, name) for name in OPERATIONS}, rounds=21)

    def beside_symfony(work: str, name: str, target: float | None = None) -> Comparison:
        ratio = ns["symfony"] / ns[name]
        return Comparison(work, ns[name], SYMFONY, ns["symfony"], "ns", ratio, target)

    cost = ns["take"] / ns["apcu"]
    comparisons = [
        beside_symfony("`take()`", "take", target=50),
        beside_symfony("`limit()` with rule text, and `take()`", "rule"),
        beside_symfony("`new Limiter()`, and `take()`", "open"),
        Comparison("`take()`, as a cost", ns["take"], "`apcu_inc()`", ns["apcu"], "ns", cost, 2,
                   at_most=True),
    ]
    return [comparison_table("PHP, on the file store", comparisons)]
