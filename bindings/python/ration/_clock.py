"""The real sleep, and a clock for users' tests."""

from __future__ import annotations

import time

_NAP_S = 0.25


def real_sleep(seconds: float) -> None:
    """In naps, since time.sleep() misses a Ctrl-C that comes just before it begins."""
    end = time.monotonic() + seconds
    while seconds > 0:
        time.sleep(min(seconds, _NAP_S))
        seconds = min(seconds - _NAP_S, end - time.monotonic())


class ManualClock:
    """A clock that moves only when it is told to.

        clock = ManualClock()
        limiter = Limiter(clock=clock, sleep=clock.advance)
    """

    def __init__(self, now: float = 0.0) -> None:
        """Calendar rules take `now` for Unix time."""
        self._now_us = round(now * 1e6)  # an integer, so that many small steps add up exactly

    def __call__(self) -> float:
        return self._now_us / 1e6

    def advance(self, seconds: float) -> None:
        self._now_us += round(seconds * 1e6)
