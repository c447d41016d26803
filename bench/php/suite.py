"""The PHP extension beside Symfony's RateLimiter and a bare apcu_inc().

Each contestant is one PHP process, with OPcache, that cycles through 1,000 keys under a fixed
window, and reads each answer. For each key both sides make an object and take from it:
limit()->take() and create()->consume(). Both read their rule once. The store and the lock files are
in /dev/shm. Figures are medians of 21 short rounds, in which the contestants take turns.

Symfony on APCu shares its counts, but without a lock it lets too many through. With flock it is
exact, as ration is, but then the lock is much of its time. So the comparison of the limiters
themselves is the one without the lock.
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from report import BUILD, Comparison, Table, comparison_table, medians

OPERATIONS = {
    "memory": 200_000,
    "rule": 200_000,
    "refusal": 200_000,
    "policy": 200_000,
    "open": 50_000,
    "numbers": 500_000,
    "apcu": 500_000,
    "symfony-memory": 20_000,
    "symfony-apcu": 10_000,
    "symfony-refusal": 10_000,
    "symfony-flock": 3_000,
}
SETTINGS = [
    f"extension={BUILD}/ration.so",
    "extension=apcu",
    "zend_extension=opcache",
    "apc.enable_cli=1",
    "opcache.enable_cli=1",
]
PEERS = {
    "symfony-memory": "Symfony, InMemoryStorage",
    "symfony-apcu": "Symfony, APCu without a lock",
    "symfony-refusal": "Symfony, APCu without a lock",
    "symfony-flock": "Symfony, APCu and flock",
}


def measure_ns(name: str) -> float:
    php = ["php", "-n", *(f"-d{setting}" for setting in SETTINGS)]
    script = str(Path(__file__).with_name("contestants.php"))
    with tempfile.TemporaryDirectory(prefix="ration-bench-", dir="/dev/shm") as directory:
        command = [*php, script, name, str(OPERATIONS[name]), directory]
        return float(subprocess.check_output(command))


def run() -> list[Table]:
    ns = medians({name: partial(measure_ns, name) for name in OPERATIONS}, rounds=21)

    def beside(work: str, name: str, peer: str) -> Comparison:
        return Comparison(work, ns[name], PEERS[peer], ns[peer], "ns", ns[peer] / ns[name])

    cost = ns["numbers"] / ns["apcu"]
    comparisons = [
        beside("in one process's memory", "memory", "symfony-memory"),
        beside("shared, a rule", "rule", "symfony-apcu"),
        beside("shared, a policy", "policy", "symfony-apcu"),
        beside("shared, a refusal", "refusal", "symfony-refusal"),
        beside("shared, with `new Limiter()` each time", "open", "symfony-apcu"),
        beside("shared, and both exact", "rule", "symfony-flock"),
        Comparison("`Limiter::take()`, as a cost", ns["numbers"], "`apcu_inc()`", ns["apcu"], "ns",
                   cost, 2, at_most=True),
    ]
    return [comparison_table("PHP", comparisons)]
