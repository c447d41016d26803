"""Takes on Redis, beside a bare INCR and rate-limiter-flexible, and what they cost the server.

The server has one core and the client another, and they talk over loopback TCP. Takes go round
1,000 keys, and all pass unless the row is about refusals. Both limiters count in fixed windows.
Each figure is a median of runs in turn.

Times are those of one thread, which waits for each reply. The server's CPU time, user and system,
is what INFO reports for a primary of a Cluster while 16 threads keep it busy. The primaries for a
million takes a second are counted so that each uses at most 60% of a core.
"""

import contextlib
import math
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from peers import node_modules
from ports import free_port
from report import BUILD, SOURCE, Comparison, Table, comparison_table, figure, medians

KEYS = 1000
BATCH = 64
THREADS = 16
UTILISATION = 0.6
WINDOW = "1000000000/h"
# The commands and the arguments of a window take, with no logic between them.
BARE_SCRIPT = """redis.call('TIME') redis.call('HGET', KEYS[1], 'states')
return redis.call('HSET', KEYS[1], 'states', ARGV[1])"""
BARE_ARGUMENTS = "x" * 32
BUCKET = "100/h bucket burst=1000000"
ONE_WINDOW = f"limits = {WINDOW}"
TWO_RULES = f"limits = {BUCKET}, 1000000000/day"
ALGORITHMS = {
    "Fixed window": WINDOW,
    "Renewable window": f"{WINDOW} renew",
    "Token bucket": BUCKET,
    "Sliding log": f"{WINDOW} sliding",
    "Policy, one window": ONE_WINDOW,
    "Policy, a bucket and a window": TWO_RULES,
    "Policy, a calendar quota": "limits = 1000000000/month calendar",
}


def on_core(index: int, *command: object) -> list[str]:
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[index]), *map(str, command)]


@dataclass(frozen=True)
class Server:
    port: int

    def ask(self, *words: str) -> str:
        command = ["redis-cli", "-p", str(self.port), *words]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def wait_for(self, answer: str, *words: str) -> None:
        deadline = time.monotonic() + 30
        while answer not in self.ask(*words):
            if time.monotonic() > deadline:
                raise TimeoutError(f"redis-server never said {answer}")
            time.sleep(0.05)

    def info(self, name: str) -> str:
        return self.ask("INFO").split(f"{name}:")[1].split()[0]

    def cpu_s(self) -> float:
        return sum(float(self.info(f"used_cpu_{part}_main_thread")) for part in ("sys", "user"))

    def empty(self) -> None:
        self.ask("FLUSHALL")


@contextlib.contextmanager
def redis_server(*options: object) -> Iterator[Server]:
    server = Server(free_port())
    with tempfile.TemporaryDirectory() as directory:
        command = on_core(0, "redis-server", "--bind", "127.0.0.1", "--port", server.port)
        command += ["--save", "", "--dir", directory, *map(str, options)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                server.wait_for("PONG", "PING")
                yield server
            finally:
                process.kill()


def client(*command: object) -> tuple[int, float]:
    """Returns the takes that it made, and the seconds that they took."""
    environment = os.environ | {"NODE_PATH": str(node_modules())}
    takes, seconds = subprocess.check_output(on_core(-1, *command), env=environment).split()
    return int(takes), float(seconds)


def latency_us(server: Server, *command: object) -> float:
    server.empty()
    takes, seconds = client(*command)
    return seconds / takes * 1e6


def speed_table(server: Server) -> Table:
    url = f"redis://127.0.0.1:{server.port}?timeout=10s"
    seconds = 0.15
    sha1 = server.ask("SCRIPT", "LOAD", BARE_SCRIPT).strip()
    bare_script = f"EVALSHA {sha1} 1 %s {BARE_ARGUMENTS}"
    ours = partial(latency_us, server, BUILD / "bench/redis/bench_redis")
    theirs = partial(latency_us, server, "node", SOURCE / "bench/redis/flexible.js", server.port)
    us = medians(
        {
            "incr": partial(ours, server.port, "INCR %s", KEYS, 1, 1, seconds),
            "script": partial(ours, server.port, bare_script, KEYS, 1, 1, seconds),
            "take": partial(ours, url, WINDOW, KEYS, 1, 1, seconds),
            "policy": partial(ours, url, ONE_WINDOW, KEYS, 1, 1, seconds),
            "flexible": partial(theirs, KEYS, seconds, 1000000000),
            "flexible refusal": partial(theirs, 1, seconds, 1),
            "batch": partial(ours, url, WINDOW, KEYS, BATCH, 1, seconds),
            "refusal": partial(ours, url, "1/h", 1, 1, 1, seconds),
            "cached": partial(ours, f"{url}&refusal_cache=1s", "1/h", 1, 1, 1, seconds),
        },
        rounds=9,
    )

    def faster(work: str, own: str, peer_name: str, peer: str, target: float | None) -> Comparison:
        return Comparison(work, us[own], peer_name, us[peer], "µs", us[peer] / us[own], target)

    def beside_incr(work: str, own: str, target: float | None) -> Comparison:
        ratio = us[own] / us["incr"]
        return Comparison(work, us[own], "bare INCR", us["incr"], "µs", ratio, target, True)

    return comparison_table(
        f"Redis {server.info('redis_version')}: time per take",
        [
            beside_incr("Window", "take", None),
            beside_incr("Its commands, in a script with no logic", "script", None),
            faster("Window", "take", "rate-limiter-flexible", "flexible", 1),
            faster("Policy, one window", "policy", "rate-limiter-flexible", "flexible", None),
            faster("Refusal", "refusal", "rate-limiter-flexible", "flexible refusal", None),
            faster(f"Window, in a batch of {BATCH}", "batch", "single take", "take", 8),
            faster("Cached refusal", "cached", "uncached refusal", "refusal", 100),
        ],
    )


def script_us(server: Server, rules: str) -> float:
    server.empty()
    server.ask("CONFIG", "RESETSTAT")
    url = f"redis://127.0.0.1:{server.port}?timeout=10s"
    # On the server's own core, so that it never wakes on a cold one.
    command = on_core(0, BUILD / "bench/redis/bench_redis", url, rules, KEYS, 1, 1, 0.2)
    subprocess.check_output(command)
    stats = server.ask("INFO", "commandstats")
    return float(re.findall(r"cmdstat_evalsha:.*usec_per_call=([\d.]+)", stats)[0])


def script_table(server: Server) -> Table:
    rules = {
        "Window": WINDOW,
        "Counter": f"{WINDOW} counter",
        "Bucket": BUCKET,
        "Sliding log": f"{WINDOW} sliding",
        "Policy, one window": ONE_WINDOW,
        "Policy, a bucket and a window": TWO_RULES,
        "Policy, refusals": "limits = 1/h",
    }
    runs = {work: partial(script_us, server, text) for work, text in rules.items()}
    rows = [[work, figure(us)] for work, us in medians(runs, rounds=5).items()]
    return Table("Redis: the server's time in scripts", ["Work", "µs per take"], rows)


def server_cpu_us(server: Server, rule: str, keys: int, batch: int) -> float:
    server.empty()
    url = f"redis+cluster://127.0.0.1:{server.port}?timeout=10s"
    before_s = server.cpu_s()
    takes, _ = client(BUILD / "bench/redis/bench_redis", url, rule, keys, batch, THREADS, 0.3)
    return (server.cpu_s() - before_s) / takes * 1e6


def sizing_row(server: Server, name: str, rule: str) -> list[str]:
    shapes = [(keys, batch) for keys in (KEYS, 1) for batch in (1, BATCH)]
    runs = {str(shape): partial(server_cpu_us, server, rule, *shape) for shape in shapes}
    single, batched, hot_single, hot_batched = medians(runs, rounds=3).values()
    # A microsecond for each of a million takes is one core.
    return [
        name,
        f"{figure(single)} / {figure(batched)} µs",
        f"{math.ceil(single / UTILISATION)} / {math.ceil(batched / UTILISATION)}",
        f"{figure(1e6 / hot_single)} / {figure(1e6 / hot_batched)}",
    ]


def sizing_table(server: Server) -> Table:
    server.ask("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
    server.wait_for("cluster_state:ok", "CLUSTER", "INFO")
    return Table(
        f"Redis: sizing (single takes / batches of {BATCH})",
        ["Algorithm", "Server CPU per take", "Primaries for 1M takes/s", "One hot key, takes/s"],
        [sizing_row(server, name, rule) for name, rule in ALGORITHMS.items()],
    )


def run() -> list[Table]:
    with redis_server() as server:
        tables = [speed_table(server), script_table(server)]
    with redis_server("--cluster-enabled", "yes", "--cluster-port", free_port()) as server:
        return [*tables, sizing_table(server)]
