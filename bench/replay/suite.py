"""`ration replay`: its speed, and its memory as the log grows.

A quiet day is the log that $RATION_BENCH_LOG names, in Common or Combined Log Format, or else a
made-up one of the size of the NASA-HTTP trace of 1 August 1995. A busy site has 100 requests a
second from 50,000 clients, and logs a tenth of them a few seconds late.
"""

import json
import os
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from report import BUILD, Comparison, Table, comparison_table, figure, medians

DATE = re.compile(r"\[\d\d/\w{3}/\d{4}:")
AGENT = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
REPLAY = ["replay", "10/min"]


@dataclass(frozen=True)
class Run:
    lines: int
    ns_per_line: float
    peak_mib: float


def combined(seconds: Iterable[int], clients: int) -> str:
    chance = random.Random(1)
    lines = []
    for second in seconds:
        client = int(clients * chance.random() ** 2)
        clock = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
        lines.append(
            f"198.18.{client // 256}.{client % 256} - - [01/Jan/2000:{clock} +0000] "
            f'"GET /items/{second % 997} HTTP/1.1" 200 1713 "https://shop.example/" "{AGENT}"\n'
        )
    return "".join(lines)


def quiet_day() -> str:
    if "RATION_BENCH_LOG" in os.environ:
        return Path(os.environ["RATION_BENCH_LOG"]).read_text()
    chance = random.Random(2)
    return combined(sorted(chance.randrange(86400) for _ in range(30969)), 2365)


def busy_hours() -> str:
    return combined((5 + i // 100 - (i % 10 == 0) * (i % 3 + 1) for i in range(1_440_000)), 50_000)


def write_days(log: Path, day: str, days: int) -> None:
    with log.open("w") as file:
        for offset in range(days):
            file.write(DATE.sub(f"[{date(2000, 1, 1) + timedelta(offset):%d/%b/%Y}:", day))


def measure(build: Path, arguments: list[str], log: Path) -> Run:
    peak = log.with_name("peak")
    command = ["time", "-f%M", f"-o{peak}", f"{build}/ration", *arguments, "--json", str(log)]
    started = time.perf_counter()
    totals = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    ns_per_line = (time.perf_counter() - started) * 1e9 / totals["requests"]
    return Run(totals["requests"], ns_per_line, int(peak.read_text()) / 1024)


def run() -> list[Table]:
    with tempfile.TemporaryDirectory() as directory:
        log = Path(directory) / "access.log"
        day = quiet_day()
        runs = {}
        for days in 1, 10, 100:
            write_days(log, day, days)
            runs[days] = [measure(BUILD, arguments, log) for arguments in (REPLAY, ["suggest"])]
        log.write_text(busy_hours())
        busy = medians({"ns": lambda: measure(BUILD, REPLAY, log).ns_per_line}, rounds=3)["ns"]

    comparisons = []
    for name, short, long in zip(("replay", "suggest"), runs[10], runs[100]):
        comparisons.append(
            Comparison(f"Memory of {name}, 100 days", long.peak_mib, "10 days", short.peak_mib,
                       "MiB", long.peak_mib / short.peak_mib, 1.1, at_most=True)
        )
    rows = [
        [str(days), f"{pair[0].lines:,}"]
        + [figure(value) for each in pair for value in (each.ns_per_line, each.peak_mib)]
        for days, pair in runs.items()
    ]
    columns = ["Days", "Lines", "replay, ns a line", "MiB", "suggest, ns a line", "MiB"]
    return [
        comparison_table("ration replay 10/min on Combined lines", comparisons),
        Table("A busy site", ["Log", "replay, ns a line"], [["4 hours", figure(busy)]]),
        Table("Time and peak memory as the log grows", columns, rows),
    ]
