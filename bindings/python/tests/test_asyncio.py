"""The asyncio form: the loop goes on, and a cancelled take leaves nothing behind."""
import asyncio
import concurrent.futures
import inspect
import os
import unittest

import harness
from python_harness import TestCase, ration


def on_a_loop(test):
    """The loop's executor refuses all work."""
    async def run(self):
        executor = concurrent.futures.ThreadPoolExecutor()
        executor.shutdown()
        asyncio.get_running_loop().set_default_executor(executor)
        await asyncio.wait_for(test(self), harness.DEADLINE_S)
    return lambda self: asyncio.run(run(self))


def thread_count():
    return len(os.listdir("/proc/self/task"))


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


class Local(TestCase):
    @on_a_loop
    async def test_a_local_take_needs_no_thread(self):
        limits = ration.Limiter(self.store).limit("k", "2/h")
        threads = thread_count()
        self.assertEqual([bool(await limits.take_async()) for _ in "123"], [True, True, False])
        self.assertEqual((await limits.peek_async()).used, 2)
        self.assertLessEqual(thread_count(), threads)

    @on_a_loop
    async def test_a_hold_outlasts_close_and_then_lets_the_store_go(self):
        watched = ration.Limiter(self.store).limit("k", "1 concurrent lease=1h")
        descriptors = len(os.listdir("/proc/self/fd"))
        limiter = ration.Limiter(self.store)
        async with limiter.limit("k", "1 concurrent lease=1h").hold() as held:
            limiter.close()
            self.assertTrue(await held.extend_async())
        del held
        self.assertEqual(watched.peek().used, 0)
        self.assertEqual(len(os.listdir("/proc/self/fd")), descriptors)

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
        await until(lambda: limits.peek().retry_after > 86400)
        self.assertLessEqual(limits.peek().retry_after, 2 * 86400)  # Only the first has booked.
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
                await asyncio.sleep(0)
                running.remove(held)
                return at_once

        self.assertEqual(max(await asyncio.gather(*(job() for _ in range(9)))), 3)
        self.assertEqual(jobs.peek().used, 0)

    @on_a_loop
    async def test_waiters_pass_in_the_order_they_came(self):
        jobs = ration.Limiter(self.store).limit("k", "1 concurrent lease=1h")
        order = []

        async def job(number):
            async with jobs.hold(wait=7200):
                order.append(number)
                await asyncio.sleep(0)
        await asyncio.gather(*map(job, range(200)))
        self.assertEqual(order, list(range(200)))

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

    def setUp(self):
        super().setUp()
        self.redis = self.enterContext(harness.Redis())
        self.limiter = ration.Limiter(self.redis.url + "?timeout=30s")

    async def stalled(self, coroutine):
        self.redis.cli("client", "pause", "60000", "write")
        task = asyncio.create_task(coroutine)
        await until(lambda: "blocked_clients:0" not in self.redis.cli("info", "clients"))
        return task

    async def cancel_again_and_again(self, task):
        for _ in range(3):
            task.cancel()
            await asyncio.sleep(0)
        self.redis.cli("client", "unpause")
        while not task.done():
            task.cancel()
            await asyncio.sleep(0)
        self.assertTrue(task.cancelled())

    @on_a_loop
    async def test_the_loop_goes_on_and_many_takes_need_few_threads(self):
        limits = self.limiter.limit("k", "5000/h")
        threads = thread_count()
        first = await self.stalled(limits.take_async())
        others = [asyncio.create_task(limits.take_async()) for _ in range(500)]
        await asyncio.sleep(0)
        self.assertLess(thread_count() - threads, 20)
        self.redis.cli("client", "unpause")
        self.assertEqual(sorted(result.used for result in await asyncio.gather(first, *others)),
                         list(range(1, 502)))

    @on_a_loop
    async def test_a_lease_that_arrives_after_a_cancellation_is_freed(self):
        limits = self.limiter.limit("k", "1 concurrent lease=1h")
        await self.cancel_again_and_again(await self.stalled(limits.take_async()))
        self.assertEqual((await limits.peek_async()).used, 0)

    @on_a_loop
    async def test_a_task_that_is_cancelled_at_every_await_still_settles_and_releases(self):
        limits = self.limiter.limit("k", "1 concurrent lease=1h, 100 tokens/h")
        held = await limits.hold(costs={"tokens": 90}).__aenter__()

        async def work():
            try:
                await held.charge_async(costs={"tokens": 5})
            finally:
                try:
                    await held.settle_async(costs={"tokens": 7})
                finally:
                    await held.__aexit__(None, None, None)
        await self.cancel_again_and_again(await self.stalled(work()))
        self.assertEqual([each.used for each in limits.peek().each], [0, 7])

    @on_a_loop
    async def test_tasks_can_share_a_hold(self):
        limits = self.limiter.limit("k", "100 tokens/h")
        async with limits.hold(costs={"tokens": 1}) as held:
            first = await self.stalled(held.charge_async(costs={"tokens": 2}))
            self.assertRaisesRegex(RuntimeError, "_async", held.charge, costs={"tokens": 2})
            self.redis.cli("client", "unpause")
            await asyncio.gather(first, *(held.charge_async(costs={"tokens": 2}) for _ in range(9)))
        self.assertEqual(limits.peek().used, 20)


if __name__ == "__main__":
    unittest.main()
