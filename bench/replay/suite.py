"""`ration replay`: its speed beside awk's count of the clients, and its memory as the log grows.

The usual log has a million Combined lines, 100 a second, from 100,000 clients to 1,000 routes. A
tenth of them are a few seconds late. The long one is ten such days, each with clients of its own,
so that it has ten times the lines and the clients, and the same number of live keys.
"""

import json
import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from report import BUILD, Comparison, Table, comparison_table, figure, medians

LINES = 1_000_000
CLIENTS = 100_000
POLICIES = 1_000
AGENT = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
RATION = str(BUILD / "ration")


@dataclass(frozen=True)
class Run:
    ns_per_line: float  # of processor time
    peak_mib: float
    output: str


def usual_log() -> bytes:
    chance = random.Random(1)
    lines = []
    for i in range(LINES):
        second = 5 + i // 100 - (i % 10 == 0) * (i % 3 + 1)
        client = i // 2 % CLIENTS if i % 2 else int(CLIENTS * chance.random() ** 8)
        clock = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
        lines.append(
            f"\n20.{client >> 16}.{client >> 8 & 255}.{client & 255} - - "
            f'[01/Jan/2000:{clock} +0000] "GET /route{chance.randrange(POLICIES)}/item HTTP/1.1" '
            f'200 1713 "https://shop.example/" "{AGENT}"'
        )
    return "".join(lines).encode()


def measure(command: list[str], log: bytes, days: int = 1) -> Run:
    """Pipes the log in, since the long one would take 2 GB of disk."""
    with tempfile.NamedTemporaryFile("r") as usage, tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(["time", "-f%U %S %M", f"-o{usage.name}", *command],
                              stdin=subprocess.PIPE, stdout=output) as process:
            assert process.stdin is not None
            for day in range(days):
                process.stdin.write(log.replace(b"\n20.", b"\n%d." % (20 + day))
                                    .replace(b"[01/", b"[%02d/" % (1 + day)))
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        user_s, system_s, peak_kib = map(float, usage.read().split())
        output.seek(0)
        return Run((user_s + system_s) * 1e9 / (days * LINES), peak_kib / 1024, output.read())


def speed(log: bytes) -> Comparison:
    ns = medians({
        "replay": lambda: measure([RATION, "replay", "10/min"], log).ns_per_line,
        "awk": lambda: measure(["awk", "{ requests[$1]++ }"], log).ns_per_line,
    }, rounds=3)
    return Comparison("replay 10/min", ns["replay"], "awk, counting by client", ns["awk"],
                      "ns a line", ns["awk"] / ns["replay"])


def run() -> list[Table]:
    log = usual_log()
    comparisons = [speed(log)]
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        policies = Path(directory) / "site.ini"
        policies.write_text("".join(f"[policy p{i}]\nmatch = /route{i}/*\nlimits = 10/min\n"
                                    for i in range(POLICIES)))
        for name, limits in ("10/min", "10/min"), ("1,000 policies", f"--config={policies}"):
            usual, long = (measure([RATION, "replay", limits, "--json"], log, days)
                           for days in (1, 10))
            comparisons.append(
                Comparison(f"Memory under {name}, ten times the log", long.peak_mib,
                           "the usual log", usual.peak_mib, "MiB", long.peak_mib / usual.peak_mib,
                           1.25, at_most=True))
            for each in usual, long:
                totals = json.loads(each.output)
                rows.append([name, f"{totals['requests']:,}", f"{totals['clients']:,}",
                             figure(each.ns_per_line), figure(each.peak_mib)])
    return [
        comparison_table("ration replay on Combined lines", comparisons),
        Table("Time and peak memory as the log grows",
              ["Limits", "Lines", "Clients", "ns a line", "MiB"], rows),
    ]
