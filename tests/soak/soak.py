"""One server on a store file and one on Redis, under a light load and every kind of trouble.

In the end nobody may be over a limit, each server's memory and descriptors must be flat, and both
must stop cleanly. Start it with ./run.
"""
import itertools
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

from harness import RATION, Redis, wait_until
from rig import Client, Holder, Server

LIMITS = {"window": 20, "log": 15, "bucket": 10, "lockout": 3}
LEASES = 2
PROBES = 5
POLICIES = f"""
[server]
workers = 2
access_log = access.log
[policy window]
limits = {LIMITS["window"]}/day
match = /window, /both
[policy log]
limits = {LIMITS["log"]}/day sliding
match = /log, /both
[policy bucket]
limits = 1/day bucket burst={LIMITS["bucket"]}
match = /bucket
[policy lockout]
limits = {LIMITS["lockout"]}/day
on_failure = accept
[policy probes]
limits = {PROBES}/day
match = /missing
count = 404
[policy flood]
limits = 1/2s
on_failure = accept
[policy queue]
limits = 1/min bucket
wait = 1h
[policy jobs]
limits = {LEASES} concurrent lease=1min
wait = 200ms
"""
PATHS = {"/window": ["window"], "/log": ["log"], "/both": ["window", "log"], "/bucket": ["bucket"]}
GROWTH_ALLOWED_KIB = 1024


class Soak:
    """The load on one server, and what came of it. Each loop yields the seconds to pause for."""

    def __init__(self, name, config, store):
        self.name, self.config, self.store = name, config, store
        self.server = Server(RATION, "serve", "--config", config, "--listen", "127.0.0.1:0",
                             "--store", store)
        self.began = time.monotonic()
        self.lock = threading.Lock()
        self.events = Counter()
        self.passed = Counter()  # by policy and key
        self.running = 0
        self.faults = []
        self.samples = []

    def count(self, counter, *keys):
        with self.lock:
            counter.update(keys)

    def visitor(self):
        """One of a few addresses, which are replaced every ten seconds."""
        period = int(time.monotonic() - self.began) // 10
        return f"10.{period // 256 % 256}.{period % 256}.{random.randrange(6)}"

    def visit(self):
        with Client(self.server.port) as client:
            while True:
                path, visitor = random.choice(list(PATHS)), self.visitor()
                answer = client.ask("GET", "/auth", {"X-Forwarded-Uri": path,
                                                     "X-Forwarded-For": visitor})
                self.count(self.events, f"/auth {answer.status}")
                if answer.status == 204:
                    self.count(self.passed, *((name, visitor) for name in PATHS[path]))
                yield 0.02

    def probe(self):
        """Responses are counted from the log, which is rotated now and then."""
        log = self.config.with_name("access.log")
        for number in itertools.count():
            visitor = f"172.{len(self.name)}.{number // 256 % 256}.{number % 256}"
            for _ in range(PROBES):
                headers = {"X-Forwarded-Uri": "/missing", "X-Forwarded-For": visitor}
                if self.server.get("/auth", headers).status == 204:
                    with log.open("a") as file:
                        file.write(f'{visitor} - - [01/Jan/2026:00:00:00 +0000] '
                                   '"GET /missing HTTP/1.1" 404 0\n' * 2)
            yield 0.5
            used = self.server.call("peek", "probes", visitor).json.get("used", 0)
            if used > PROBES:
                self.faults.append(f"{PROBES} responses were counted as {used}")
            self.count(self.events, f"probes {'all' if used == PROBES else 'not all'} counted")
            if number % 50 == 49 and self.name == "file":
                log.rename(log.with_suffix(".log.1"))

    def flood_beside_a_lockout(self):
        """New keys and a spent one go out together. Only a timeout may let the spent one pass."""
        for _ in range(LIMITS["lockout"]):
            if self.server.call("take", "lockout").status == 200:
                self.count(self.passed, ("lockout", "alice"))
        clients = [Client(self.server.port) for _ in range(12)]
        for number in itertools.count(step=len(clients)):
            for offset, client in enumerate(clients[1:]):
                client.send_call("take", "flood", str(number + offset))
            locked_out = clients[0].send_call("take", "lockout").answer().json
            if locked_out["accepted"] and locked_out.get("cause") != "timeout":
                self.count(self.passed, ("lockout", "alice"))
            self.count(self.events, *(f"new key: {client.answer().json.get('cause', 'counted')}"
                                      for client in clients[1:]))
            yield 0.2

    def hang_up_waiters(self):
        for key in map(str, itertools.count()):
            self.server.call("take", "queue", key)
            waiters = [Client(self.server.port).send_call("take", "queue", key) for _ in range(20)]
            yield 0.5
            random.shuffle(waiters)
            for waiter in waiters:
                waiter.close()
            self.count(self.events, *["waiters that hung up"] * len(waiters))
            yield 0.5

    def run_jobs(self):
        while True:
            receipt = self.server.call("take", "jobs").json.get("receipt")
            if receipt is not None:
                taken_at = time.monotonic()
                with self.lock:
                    self.running += 1
                    if self.running > LEASES:
                        self.faults.append(f"{self.running} jobs ran at once")
                time.sleep(0.1)
                with self.lock:
                    self.running -= 1
                while (self.server.call("release", "jobs", receipt=receipt).status != 200 and
                       time.monotonic() - taken_at < 60):
                    yield 0.2
                self.count(self.events, "jobs")
            yield 0.1

    def reload(self):
        while True:
            if "reloaded" not in self.server.hang_up():
                self.faults.append("a reload failed")
            self.count(self.events, "reloads")
            yield 3

    def watch(self):
        process = Path(f"/proc/{self.server.popen.pid}")
        while True:
            for path in "/healthz", "/metrics", "/v1/top":
                if self.server.get(path).status != 200:
                    self.faults.append(f"{path} failed")
            heap_kib = int((process / "status").read_text().split("RssAnon:")[1].split()[0])
            self.samples.append((heap_kib, len(list((process / "fd").iterdir()))))
            yield 1

    def stop_a_holder(self):
        while True:
            yield 6
            with Holder(self.config, self.store, "window", self.visitor()):
                yield 2.5
            self.count(self.events, "stopped holders")

    def fill(self, redis):
        while True:
            yield 6
            redis.cli("config", "set", "maxmemory", "1")
            yield 2.5
            redis.cli("config", "set", "maxmemory", "0")
            self.count(self.events, "times full")

    def loops(self):
        return [self.visit(), self.visit(), self.probe(), self.flood_beside_a_lockout(),
                self.hang_up_waiters(), *(self.run_jobs() for _ in range(LEASES + 1)),
                self.reload(), self.watch()]

    def judge(self):
        """Stops the server, prints what happened, and returns the faults."""
        wait_until(lambda: self.server.metrics()["ration_waiters"] == 0, "the waiters to go")
        status = self.server.stop()
        if status != 0 or "stopping without it" in self.server.output():
            self.faults.append(f"the stop was not clean (status {status})")
        self.faults += [f"{key} passed {count} times under {name}"
                        for (name, key), count in self.passed.items() if count > LIMITS[name]]
        reached = Counter(name for (name, _), count in self.passed.items() if count == LIMITS[name])
        self.faults += [f"no key reached the limit of {name}" for name in LIMITS - reached.keys()]

        third = len(self.samples) // 3  # The first is for warming up.
        (heap_before, files_before), (heap_after, files_after) = (
            map(max, zip(*part)) for part in (self.samples[third:2 * third], self.samples[-third:]))
        if heap_after > heap_before + GROWTH_ALLOWED_KIB or files_after > files_before * 1.5:
            self.faults.append("memory or descriptors grew")

        print(f"{self.name}:")
        for event, count in sorted(self.events.items()):
            print(f"  {event}: {count}")
        print(f"  keys that reached their limit exactly: {sum(reached.values())}")
        print(f"  most in the second and last third: {heap_before} and {heap_after} KiB, "
              f"{files_before} and {files_after} descriptors")
        return [f"{self.name}: {fault}" for fault in self.faults]


def drive(loop, over):
    for pause in loop:
        if over.wait(pause):
            return loop.close()


def main(seconds):
    if seconds < 30:
        sys.exit("a soak needs at least 30 seconds")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ration-")))
        config = scratch / "ration.ini"
        config.write_text(POLICIES)
        (scratch / "access.log").touch()
        redis = stack.enter_context(Redis())
        soaks = []
        for name, store in ("file", f"file:{scratch}/store?keys=20000"), ("Redis", redis.url):
            soaks.append(Soak(name, config, store))
            stack.enter_context(soaks[-1].server)
        on_file, on_redis = soaks
        loops = [*on_file.loops(), on_file.stop_a_holder(), *on_redis.loops(), on_redis.fill(redis)]

        over = threading.Event()
        with ThreadPoolExecutor(len(loops)) as threads:
            running = [threads.submit(drive, loop, over) for loop in loops]
            try:
                wait(running, seconds, FIRST_EXCEPTION)
            finally:
                over.set()
        for loop in running:
            loop.result()
        faults = on_file.judge() + on_redis.judge()
    print("\n".join(faults) or "nobody was over a limit, memory was flat, and the stops were clean")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1])))
