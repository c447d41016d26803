"""Waits, pacing, Ctrl-C and the GIL."""
import _thread
import concurrent.futures
import signal
import sys
import threading
import time
import unittest
from unittest import mock

import harness
from python_harness import PACKAGE, TestCase, ration


class Waits(TestCase):
    def test_a_take_sleeps_until_its_turn_unless_that_is_too_far_off(self):
        for rule in "1/10s", "1/10s sliding", "1/10s bucket":
            with self.subTest(rule):
                limits = self.limiter.limit(rule, rule)
                start = self.clock()
                results = [limits.take(wait=wait) for wait in (5, 9.999, 10)]
                self.assertEqual([(r.accepted, r.waited) for r in results],
                                 [(True, 0), (False, 0), (True, 10)])
                self.assertEqual(self.clock(), start + 10)

    def test_a_policys_wait_applies_unless_the_take_has_its_own(self):
        limits = self.limiter.policy("patient", "k")
        self.assertEqual([limits.take().waited for _ in "12"], [0, 1])
        self.assertFalse(limits.take(wait=0))

    def test_a_booking_leaves_the_sleep_to_the_caller_and_can_be_cancelled(self):
        limits = self.limiter.limit("k", "1/s bucket")
        bookings = [limits.book(wait=2) for _ in range(4)]
        self.assertEqual([(b.accepted, b.delay) for b in bookings],
                         [(True, 0), (True, 1), (True, 2), (False, 0)])
        self.assertTrue(limits.give_back_receipt(bookings[2].receipt))
        self.assertEqual(limits.book(wait=2).delay, 2)

    def test_paced_calls_are_spread_out(self):
        start = self.clock()

        @self.limiter.limit("k", "2/s sliding").paced()
        def when(offset, *, scale):
            """Its own."""
            return (self.clock() - start + offset) * scale

        self.assertEqual([when(1, scale=10) for _ in range(5)], [10, 10, 20, 20, 30])
        self.assertEqual((when.__name__, when.__doc__), ("when", "Its own."))

    def test_hold_and_paced_keep_the_costs_that_they_were_given(self):
        limits, costs = self.limiter.limit("k", "100 tokens/min"), {"tokens": 5}
        hold, call = limits.hold(costs=costs), limits.paced(costs=costs)(lambda: None)
        costs["tokens"] = 40
        with hold:
            call()
        self.assertEqual(limits.peek().used, 10)

    def test_a_paced_call_holds_its_lease_and_is_not_made_if_refused(self):
        @self.limiter.limit("k", "1 concurrent").paced(wait=0)
        def nest(depth):
            return nest(depth - 1) if depth else "done"

        self.assertRaises(ration.RefusedError, nest, 1)
        self.assertEqual(nest(0), "done")

    def test_pacing_without_the_brackets_is_an_error(self):
        self.assertRaises(TypeError, self.limiter.limit("k", "1/s").paced, print)


class RealTime(TestCase):
    def test_ctrl_c_ends_a_wait_and_gives_its_turn_back(self):
        limits = ration.Limiter(self.store).limit("k", "1/day sliding")
        limits.take()
        code = """if True:
            import ration, signal, sys
            signal.signal(signal.SIGINT, signal.default_int_handler)
            ration.Limiter(sys.argv[1]).limit("k", "1/day sliding").take(wait=1e6)"""
        with harness.Process(sys.executable, "-c", code, self.store,
                             env={"PYTHONPATH": PACKAGE}) as waiter:
            waiter.wait_until(lambda: limits.peek().retry_after > 86400, "it joined the queue")
            waiter.popen.send_signal(signal.SIGINT)
            waiter.popen.wait(harness.DEADLINE_S)
            self.assertIn("KeyboardInterrupt", waiter.output())
        self.assertLessEqual(limits.peek().retry_after, 86400)

    def test_a_ctrl_c_that_does_not_wake_the_sleep_ends_it_too(self):
        limits = ration.Limiter("memory:").limit("k", "1/day")
        limits.take()
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):
            threading.Timer(0.05, _thread.interrupt_main).start()
            limits.take(wait=1e6)

    def test_a_real_wait_is_never_too_short(self):
        limits = ration.Limiter("memory:").limit("k", "1/300ms sliding")
        start = time.monotonic()
        self.assertTrue(limits.take() and limits.take(wait=60))
        self.assertGreaterEqual(time.monotonic() - start, 0.299)

    def test_a_paced_call_keeps_its_lease_for_as_long_as_it_runs(self):
        def outlast_the_lease(store):
            jobs = ration.Limiter(store).limit("k", "1 concurrent lease=2s")

            @jobs.paced()
            def job():
                time.sleep(2.5)
                return jobs.peek().used
            return job(), jobs.peek().used
        with harness.Redis() as redis, concurrent.futures.ThreadPoolExecutor() as pool:
            stores = self.store, redis.url + "?timeout=30s"
            self.assertEqual(list(pool.map(outlast_the_lease, stores)), [(1, 0)] * 2)

    def test_a_hold_notices_by_itself_that_its_lease_is_gone(self):
        jobs = ration.Limiter(self.store).limit("k", "1 concurrent lease=200ms")
        with self.assertLogs("ration"), jobs.hold() as held:
            jobs.clear()
            harness.wait_until(lambda: held.lost)

    def test_a_wait_sleeps_by_a_time_sleep_that_was_replaced_as_under_gevent(self):
        jobs = ration.Limiter("memory:").limit("k", "1 concurrent lease=1h")
        receipt = jobs.take().receipt
        with mock.patch("time.sleep", lambda seconds: jobs.release(receipt)):
            self.assertTrue(jobs.take(wait=harness.DEADLINE_S))

    def test_other_threads_run_during_a_wait(self):
        jobs = ration.Limiter("memory:").limit("k", "1 concurrent lease=1h")
        with concurrent.futures.ThreadPoolExecutor() as pool:
            with jobs.hold():
                waiter = pool.submit(jobs.take, wait=7200)
                self.assertRaises(concurrent.futures.TimeoutError, waiter.result, 0.1)
            self.assertTrue(waiter.result(harness.DEADLINE_S))

    def test_other_threads_run_while_redis_is_silent_and_may_close_the_limiter(self):
        with harness.Redis() as redis, concurrent.futures.ThreadPoolExecutor() as pool:
            limiter = ration.Limiter(redis.url + "?timeout=30s")
            redis.cli("client", "pause", "60000", "write")
            take = pool.submit(limiter.limit("k", "5/h").take)
            harness.wait_until(lambda: "blocked_clients:1" in redis.cli("info", "clients"))
            limiter.close()
            redis.cli("client", "unpause")
            self.assertEqual(take.result(harness.DEADLINE_S).used, 1)


if __name__ == "__main__":
    unittest.main()
