"""The asyncio form: the loop goes on, and a cancelled take leaves nothing behind."""
import asyncio
import inspect
import threading
import unittest

import harness
from python_harness import TestCase, ration


def on_a_loop(test):
    return lambda self: asyncio.run(asyncio.wait_for(test(self), harness.DEADLINE_S))


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


class Local(TestCase):
    @on_a_loop
    async def test_a_local_take_needs_no_thread(self):
        limits = ration.Limiter(self.store).limit("k", "2/h")
        self.assertEqual([bool(await limits.take_async()) for _ in "123"], [True, True, False])
        self.assertEqual((await limits.peek_async()).used, 2)
        self.assertEqual(threading.active_count(), 1)

    @on_a_loop
    async def test_a_paced_coroutine_sleeps_on_the_injected_clock(self):
        async def advance(seconds):
            self.clock.advance(seconds)

        for sleep in self.clock.advance, advance:
            @ration.Limiter(clock=self.clock, sleep=sleep).limit("k", "1/h sliding").paced()
            async def when():
                return self.clock()

            start = self.clock()
            self.assertTrue(inspect.iscoroutinefunction(when))
            self.assertEqual([await when() - start for _ in "123"], [0, 3600, 7200])

    @on_a_loop
    async def test_cancelled_waiters_leave_no_queue(self):
        limits = ration.Limiter("memory:").limit("k", "1/day bucket")
        await limits.take_async()
        waiters = [asyncio.create_task(limits.take_async(wait=1e7)) for _ in range(20)]
        await until(lambda: limits.peek().retry_after > 20 * 86400)
        for waiter in waiters:
            waiter.cancel()
        await asyncio.wait(waiters)
        self.assertTrue(all(waiter.cancelled() for waiter in waiters))
        self.assertLessEqual(limits.peek().retry_after, 86400)

    @on_a_loop
    async def test_tasks_never_hold_more_leases_than_there_are(self):
        jobs = ration.Limiter("memory:").limit("k", "3 concurrent lease=1h")
        running = []

        async def job():
            async with jobs.hold(wait=7200) as held:
                running.append(held)
                at_once = len(running)
                self.assertTrue(await held.extend_async())
                running.remove(held)
                return at_once

        self.assertEqual(max(await asyncio.gather(*(job() for _ in range(9)))), 3)
        self.assertEqual(jobs.peek().used, 0)

    @on_a_loop
    async def test_a_hold_settles_and_gives_back(self):
        limits = self.limiter.limit("k", "100/min")
        async with limits.hold(50) as held:
            self.assertTrue(await held.settle_async(20))
        async with limits.hold(50) as held:
            self.assertTrue(await held.give_back_async())
        self.assertEqual(limits.peek().used, 20)

    @on_a_loop
    async def test_errors_are_raised(self):
        with self.assertRaises(ration.StoreError):
            await ration.Limiter(self.dead_store()).limit("k", "1/s").take_async()
        with self.assertRaises(ration.NeverFitsError):
            await self.limiter.limit("k", "1/s").take_async(2)


class SilentRedis(TestCase):
    """Redis answers only once the loop has told it to, so a take that held the loop would fail."""

    async def start(self, rule):
        self.redis = self.enterContext(harness.Redis())
        self.limits = ration.Limiter(self.redis.url + "?timeout=30s").limit("k", rule)
        self.redis.cli("client", "pause", "60000", "write")
        take = asyncio.create_task(self.limits.take_async())
        await until(lambda: "blocked_clients:1" in self.redis.cli("info", "clients"))
        return take

    @on_a_loop
    async def test_the_loop_goes_on(self):
        take = await self.start("5/h")
        self.redis.cli("client", "unpause")
        self.assertEqual((await take).used, 1)

    @on_a_loop
    async def test_a_lease_that_arrives_after_a_cancellation_is_freed(self):
        take = await self.start("1 concurrent lease=1h")
        for _ in range(2):
            take.cancel()
            await asyncio.sleep(0)
        self.redis.cli("client", "unpause")
        await asyncio.wait([take])
        self.assertTrue(take.cancelled())
        self.assertEqual((await self.limits.peek_async()).used, 0)


if __name__ == "__main__":
    unittest.main()
