"""How `ration replay` scales: a day of traffic, and the same day a hundred times over.

The day is the log that $RATION_BENCH_LOG names, or else a made-up one of the same size as the
NASA-HTTP trace of 1 August 1995.
"""

import json
import os
import random
import re
import subprocess
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from report import BUILD, Table, figure

DATE = re.compile(r"\[\d\d/\w{3}/\d{4}:")


def one_day() -> str:
    if "RATION_BENCH_LOG" in os.environ:
        return Path(os.environ["RATION_BENCH_LOG"]).read_text()
    chance = random.Random(1)
    lines = []
    for second in sorted(chance.randrange(86400) for _ in range(30969)):
        client = int(2365 * chance.random() ** 2)
        clock = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
        lines.append(
            f"198.18.{client // 256}.{client % 256} - - [01/Jan/2000:{clock} +0000] "
            '"GET /index.html HTTP/1.0" 200 1713\n'
        )
    return "".join(lines)


def replay(day: str, days: int) -> list[str]:
    with tempfile.TemporaryDirectory() as directory:
        log, peak = Path(directory) / "access.log", Path(directory) / "peak"
        with log.open("w") as file:
            for offset in range(days):
                file.write(DATE.sub(f"[{date(2000, 1, 1) + timedelta(offset):%d/%b/%Y}:", day))
        command = [
            "time",
            "-f%M",
            f"-o{peak}",
            f"{BUILD}/ration",
            "replay",
            "--json",
            "10/min",
            str(log),
        ]
        started = time.perf_counter()
        totals = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        seconds = time.perf_counter() - started
        return [
            f"{totals['requests']:,}",
            f"{totals['clients']:,}",
            figure(seconds * 1000),
            figure(seconds * 1e9 / totals["requests"]),
            figure(int(peak.read_text()) / 1024),
        ]


def run() -> list[Table]:
    day = one_day()
    columns = ["Lines", "Clients", "ms", "ns per line", "Peak memory, MiB"]
    return [Table("ration replay 10/min", columns, [replay(day, days) for days in (1, 10, 100)])]
