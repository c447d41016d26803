"""The extension keeps no reference that it should have dropped, and drops none twice."""
import asyncio
import contextlib
import gc
import pickle
import sys
import unittest

from python_harness import POLICIES, TestCase, ration

ROUNDS = 300


class Memory(TestCase):
    def use_everything(self, key):
        config = ration.Config({**POLICIES, "site": {"match": "/*", "limits": "9/s"}})
        str(config), config.check()
        limiter = ration.Limiter(policies=config, clock=self.clock, sleep=self.clock.advance)
        limits = (limiter.limit(key, "1/s sliding", "2 concurrent") & limiter.policy("model", key)
                  & limiter.match("GET", "/", peer="::1", host="a", headers=[("a", "b")]))
        for _ in range(2):
            with limits.hold(costs={"tokens": 6}, wait=5) as held:
                held.extend(), held.charge(costs={"tokens": 1}), held.settle(costs={"tokens": 1})
        result = pickle.loads(pickle.dumps(held.result))
        repr(result), limits.headers(result), limits.peek(costs={"tokens": 0}), limits.clear()
        one = limiter.limit(key, "1/s")
        limiter.take_batch([one, (one, 2)], return_exceptions=True)
        limiter.block("api", key, 1), limiter.blocks(), limiter.count_keys(), limiter.stats()
        limiter.override_tier("api", "k", "pro", 9), limiter.policy("api", "k").take()
        limiter.overrides(), one.observe(429, {"Retry-After": "1"})
        self.loop.run_until_complete(ration.Limiter("memory:").limit(key, "1/s").peek_async())
        failing = ration.Limiter(self.dead_store(), on_failure="accept").limit(key, "1/s")
        failing.take().error
        for mistake in (failing.clear, limits.take, lambda: limits.take(costs={"other": 1}),
                        lambda: limiter.limit(key, "often"), lambda: one.settle("?", 1),
                        lambda: limiter.limit(None, "1/s").take(), lambda: ration.Limiter("a://")):
            with contextlib.suppress(ValueError, TypeError, ration.StoreError):
                mistake()
                self.fail("no mistake")

    def measure(self, key):
        for _ in range(ROUNDS):
            self.use_everything(key)
        gc.collect()
        shared = None, True, False, (), key, ration.Result, ration.Limits, ration.Limiter
        return [sys.getallocatedblocks(), *map(sys.getrefcount, shared)]

    def test_memory_and_reference_counts_stay_level(self):
        key = "a key of its own"
        self.loop = self.enterContext(contextlib.closing(asyncio.new_event_loop()))
        before, after = self.measure(key), self.measure(key)
        for one, other in zip(before, after):
            self.assertAlmostEqual(one, other, delta=ROUNDS / 2, msg=(before, after))


if __name__ == "__main__":
    unittest.main()
