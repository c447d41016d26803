"""ration serve beside nginx, under wrk on loopback.

wrk has one thread and 64 connections. For throughput every server has one worker, no limit is ever
reached, and the two contestants take turns of 1 s. Of 21 rounds, each row has the one with the
median ratio.

Alone: /auth under one policy on a file store, against nginx's limit_req in front of empty_gif.
Behind nginx: deploy/nginx.conf in front of empty_gif, with auth_request answered by ration or by a
second nginx that only returns 204. The server that is compared has the first processor, and wrk the
last. nginx in front has the last too, with wrk left to the scheduler.

A whole site: /auth under 100 policies, three of which match, against /auth/POLICY on the same
server with the same headers. On Redis: /auth/POLICY with a redis-server on loopback, which shares
the two processors, against the file store.

A distant Redis: a relay holds back what is sent to it for 5 ms. With 256 connections, /auth under
two policies against /auth under one, in 7 rounds.

Waiters: the median time of /auth/POLICY on one connection, beside 4,000 takes that wait for one
lease, against the same server just before they came, in 5 rounds.

Memory: ten million pipelined takes by 10,000 clients, accepted and refused, through /auth and /v1,
on two workers, with new connections, a reload and a scrape of /metrics every 2 s.
"""

import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ports import free_port
from report import BUILD, SOURCE, Comparison, Table, comparison_table, median_round

MEMORY_REQUESTS = 10_000_000
MEMORY_MAX_RUNS = 300
PROCESSORS = sorted(os.sched_getaffinity(0))
ON_FIRST = ["taskset", "-c", str(PROCESSORS[0])]
ON_LAST = ["taskset", "-c", str(PROCESSORS[-1])]

POLICIES = """
[server]
workers = %d
[policy site]
limits = 2000000000/min
match = /*
[policy mixed]
limits = 5/s
"""

# With "site" and "mixed", these make 100 policies. Three of them match FORWARDED.
SITE_POLICIES = """
[policy api]
limits = 2000000000/min
match = api.example.com/v1/*
key = header:Authorization
[policy orders]
limits = 2000000000/min
match = GET /v1/orders/*
""" + "".join(f"[policy p{i}]\nlimits = 100/min\nmatch = POST /v1/thing{i}, /section{i}/*\n"
              for i in range(96))
FORWARDED = ["X-Forwarded-Method: GET", "X-Forwarded-Host: api.example.com",
             "X-Forwarded-Uri: /v1/orders/1234?page=2", "X-Forwarded-For: 192.0.2.7",
             "Authorization: Bearer 0123456789abcdef"]

JOINT_POLICIES = """
[policy joint]
limits = 2000000000/min
match = /api/*
key = header:Authorization
"""

WAITERS = 4000
LEASE_POLICY = """
[policy jobs]
limits = 1 concurrent lease=1h
wait = 1h
"""

PEER = """
limit_req_zone $binary_remote_addr zone=site:10m rate=10000000r/s;
server {
    listen 127.0.0.1:%d;
    location /limited { limit_req zone=site burst=1000000 nodelay; empty_gif; }
    location /auth { return 204; }
}
"""


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int

    def url(self, path: str) -> str:
        return f"http://127.0.0.1:{self.port}{path}"


def start(stack: ExitStack, port: int, command: list[str], directory: Path) -> Server:
    log = directory / "log"
    with log.open("w") as output:
        process = stack.enter_context(
            subprocess.Popen(command, cwd=directory, stdout=output, stderr=output))
    stack.callback(process.terminate)
    for _ in range(1000):
        time.sleep(0.01)
        with socket.socket() as probe:
            if process.poll() is None and probe.connect_ex(("127.0.0.1", port)) == 0:
                return Server(process, port)
    raise RuntimeError(f"{command} did not start:\n{log.read_text()}")


def scratch_with(stack: ExitStack, name: str, text: str) -> Path:
    directory = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
    (directory / name).write_text(text)
    return directory


def start_ration(stack: ExitStack, workers: int, pinned: list[str],
                 store: str = "file:store?keys=100000", more_policies: str = "") -> Server:
    port = free_port()
    command = [*pinned, str(BUILD / "ration"), "serve", "--config", "ration.ini",
               "--listen", f"127.0.0.1:{port}", "--store", store]
    policies = POLICIES % workers + more_policies
    return start(stack, port, command, scratch_with(stack, "ration.ini", policies))


def start_redis(stack: ExitStack, delay_ms: int = 0) -> str:
    port = free_port()
    settings = f'bind 127.0.0.1\nport {port}\nsave ""\n'
    start(stack, port, ["redis-server", "redis.conf"], scratch_with(stack, "redis.conf", settings))
    if delay_ms:
        relay = free_port()
        command = [sys.executable, "-B", str(Path(__file__).with_name("delay.py")),
                   str(relay), str(port), str(delay_ms)]
        port = start(stack, relay, command, scratch_with(stack, "log", "")).port
    return f"redis://127.0.0.1:{port}"


def start_nginx(stack: ExitStack, port: int, site: str, pinned: list[str]) -> Server:
    command = [*pinned, shutil.which("nginx") or "/usr/sbin/nginx", "-e", "stderr", "-p", ".",
               "-c", "nginx-main.conf"]
    directory = scratch_with(stack, "site.conf", site)
    shutil.copy(SOURCE / "tests/gateways/nginx-main.conf", directory)
    return start(stack, port, command, directory)


def start_gateway(stack: ExitStack, limiter: Server) -> Server:
    port = free_port()
    site = (SOURCE / "deploy/nginx.conf").read_text()
    for old, new in [("8080;", f"127.0.0.1:{port};"), (":8429;", f":{limiter.port};"),
                     (":8081;", f":{free_port()};"),
                     ("proxy_pass http://127.0.0.1:3000;", "empty_gif;")]:
        if old not in site:
            raise RuntimeError(f"deploy/nginx.conf no longer has {old!r}")
        site = site.replace(old, new)
    return start_nginx(stack, port, site, ON_LAST)


def wrk(pinned: list[str], duration: str, *arguments: str, connections: int = 64) -> str:
    command = [*pinned, "wrk", "--threads=1", f"--connections={connections}", "-d", duration]
    output = subprocess.check_output([*command, *arguments], text=True)
    if "Socket errors" in output:
        raise RuntimeError(f"connections failed:\n{output}")
    return output


def requests_per_second(pinned: list[str], headers: Sequence[str], url: str,
                        connections: int = 64) -> float:
    output = wrk(pinned, "1s", *(f"--header={header}" for header in headers), url,
                 connections=connections)
    if "Non-2xx" in output:
        raise RuntimeError(f"requests failed:\n{output}")
    return float(output.split("Requests/sec:")[1].split()[0])


def compare(work: str, ours: str, peer_name: str, peer: str, pinned: list[str],
            target: float | None, headers: Sequence[str] = ()) -> Comparison:
    rate = partial(requests_per_second, pinned, headers)
    own, other = median_round({work: partial(rate, ours), peer_name: partial(rate, peer)}, 21)
    return Comparison(work, own, peer_name, other, "requests/s", own / other, target)


def throughput() -> Table:
    with ExitStack() as stack:
        ration = start_ration(stack, 1, ON_FIRST)
        port = free_port()
        peer = start_nginx(stack, port, PEER % port, ON_FIRST)
        site = start_ration(stack, 1, ON_FIRST, more_policies=SITE_POLICIES)
        on_redis = start_ration(stack, 1, ON_FIRST, start_redis(stack))
        comparisons = [
            compare("/auth on the file store", ration.url("/auth"),
                    "nginx limit_req", peer.url("/limited"), ON_LAST, 1, FORWARDED),
            compare("nginx in front", start_gateway(stack, ration).url("/"),
                    "an upstream that does nothing", start_gateway(stack, peer).url("/"), [], 0.85),
            compare("/auth, 100 policies, three matching", site.url("/auth"),
                    "/auth/POLICY", site.url("/auth/site"), ON_LAST, 0.85, FORWARDED),
            compare("/auth/POLICY on Redis", on_redis.url("/auth/site"),
                    "on the file store", ration.url("/auth/site"), ON_LAST, None),
        ]
    return comparison_table("The HTTP server, one worker each", comparisons)


def metric(server: Server, pattern: str) -> int:
    """The sum of the series whose names end like that."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(server.url("/metrics")) as answer:
        return sum(map(int, re.findall(rf"{pattern} (\d+)", answer.read().decode())))


def distant_redis() -> Comparison:
    with ExitStack() as stack:
        url = start_ration(stack, 1, [], start_redis(stack, 5), JOINT_POLICIES).url("/auth")
        two, one = median_round({
            path: partial(requests_per_second, [],
                          [f"X-Forwarded-Uri: {path}", "Authorization: Bearer abc"], url, 256)
            for path in ("/api/orders", "/")}, 7)
    return Comparison("two policies, 5 ms from Redis", two, "one policy", one, "requests/s",
                      two / one, 0.7)


def median_us(server: Server) -> float:
    output = wrk([], "1s", "--latency", server.url("/auth/site"), connections=1)
    (number, unit), = re.findall(r"50%\s+([\d.]+)(us|ms)", output)
    return float(number) * (1000 if unit == "ms" else 1)


def median_us_beside_waiters(server: Server) -> float:
    body = '{"policy": "jobs", "key": "export"}'
    request = ("POST /v1/take HTTP/1.1\r\nContent-Type: application/json\r\n"
               f"Content-Length: {len(body)}\r\n\r\n{body}").encode()

    def wait_for_waiters(at_least: int, at_most: int) -> None:
        deadline = time.monotonic() + 60
        while not at_least <= metric(server, "\nration_waiters") <= at_most:
            if time.monotonic() > deadline:
                raise RuntimeError(f"there are not {at_least} waiters")
            time.sleep(0.1)
    with ExitStack() as stack:
        for _ in range(WAITERS + 1):  # In the first round, one gets the lease.
            waiter = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            waiter.sendall(request)
        wait_for_waiters(WAITERS, WAITERS + 1)
        median = median_us(server)
    wait_for_waiters(0, 0)
    return median


def beside_waiters(on_redis: bool) -> Comparison:
    work = f"/auth beside {WAITERS:,} waiters, on {'Redis' if on_redis else 'the file store'}"
    with ExitStack() as stack:
        server = start_ration(stack, 1, [], start_redis(stack) if on_redis else "file:store",
                              LEASE_POLICY)
        idle, busy = median_round({"idle": partial(median_us, server),
                                   work: partial(median_us_beside_waiters, server)}, 5)
    return Comparison(work, busy, "idle", idle, "µs", busy / idle, 2, at_most=True)


def under_strain() -> Table:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    return comparison_table("The HTTP server on a distant Redis, and with waiters",
                            [distant_redis(), beside_waiters(False), beside_waiters(True)])


def resident_kib(server: Server) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0])


def memory() -> Table:
    rows: list[list[str]] = []
    marks = [MEMORY_REQUESTS // 10, MEMORY_REQUESTS // 2, MEMORY_REQUESTS]
    with ExitStack() as stack:
        ration = start_ration(stack, 2, [])
        for _ in range(MEMORY_MAX_RUNS):
            ration.process.send_signal(signal.SIGHUP)
            wrk([], "2s", "--script", str(Path(__file__).with_name("mixed.lua")), ration.url("/"))
            takes = metric(ration, 'outcome="(?:accepted|refused)"}')
            if takes >= marks[len(rows)]:
                rows.append([f"{takes:,}", f"{resident_kib(ration):,} KiB"])
            if len(rows) == len(marks):
                return Table("The HTTP server's memory", ["After requests", "Resident"], rows)
    raise RuntimeError(f"only {takes:,} requests were served in {MEMORY_MAX_RUNS} runs")


def run() -> list[Table]:
    return [throughput(), under_strain(), memory()]
