"""Prints the nanoseconds that one take costs. usage: contestants.py NAME OPERATIONS DIRECTORY"""

import asyncio
import importlib
import sys
import time
from collections.abc import Callable

KEYS = [f"user:{number}" for number in range(1000)]
RULE = "1000000000/hour"

Round = Callable[[], int]  # takes once from each key, and returns how many passed


def ours(name: str, directory: str) -> Round:
    ration = importlib.import_module("ration")
    limiter = ration.Limiter(f"{directory}/store", policies={"api": {"limits": RULE}})
    prepared = [limiter.limit(key, RULE) for key in KEYS]
    loop = asyncio.new_event_loop()

    async def on_the_loop() -> int:
        return sum([(await limiter.limit(key, RULE).take_async()).accepted for key in KEYS])

    rounds: dict[str, Round] = {
        "rule": lambda: sum([limiter.limit(key, RULE).take().accepted for key in KEYS]),
        "prepared": lambda: sum([limits.take().accepted for limits in prepared]),
        "policy": lambda: sum([limiter.policy("api", key).take().accepted for key in KEYS]),
        "asyncio": lambda: loop.run_until_complete(on_the_loop()),
    }
    return rounds[name]


def theirs() -> Round:
    limits = importlib.import_module("limits")
    limiter = limits.strategies.FixedWindowRateLimiter(limits.storage.MemoryStorage())
    rule = limits.parse(RULE)
    return lambda: sum([limiter.hit(rule, key) for key in KEYS])


def main(name: str, operations: int, directory: str) -> None:
    take_from_each = theirs() if name == "limits" else ours(name, directory)
    take_from_each()
    start_ns = time.perf_counter_ns()
    passed = sum(take_from_each() for _ in range(operations // len(KEYS)))
    elapsed_ns = time.perf_counter_ns() - start_ns
    if passed != operations:
        sys.exit(f"{name} passed {passed} of {operations}")
    print(elapsed_ns / operations)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
