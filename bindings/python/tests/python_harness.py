"""What the package's tests share. They also run on Python 3.9."""
import contextlib
import os
import sys

import harness

# tests/newest/python.sh names a package that pip has built.
PACKAGE = os.environ.get("RATION_PYTHON_PACKAGE") or str(harness.BUILD / "python")
sys.path.insert(0, PACKAGE)

import ration  # noqa: E402

POLICIES = {
    "login": {"limits": "2/min", "penalty": ["5m", "1h"]},
    "api": {"limits": ["2/s", "3/h"], "tier.pro": "100/s", "tier.partner": "unlimited",
            "tier.abuser": "deny"},
    "patient": {"limits": "1/s sliding", "wait": "5s"},
    "trial": {"limits": "1/min", "shadow": True},
    "model": {"limits": "5/min, 100 tokens/min", "tier.free": "unlimited"},
}


class TestCase(harness.TestCase):
    """Has self.limiter, in memory and on self.clock."""

    if sys.version_info < (3, 11):
        def enterContext(self, manager):
            stack = contextlib.ExitStack()
            self.addCleanup(stack.close)
            return stack.enter_context(manager)

    def setUp(self):
        super().setUp()
        self.clock = ration.ManualClock(1_700_000_000)
        self.limiter = ration.Limiter(policies=POLICIES, clock=self.clock, sleep=self.clock.advance)

    def dead_store(self):
        return f"redis+unix://{self.scratch}/nobody.sock"
