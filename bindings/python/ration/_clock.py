"""A clock for users' tests."""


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
