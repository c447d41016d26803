"""Several workers under load, reloads and kill -9, a store that stalls, and valgrind."""
import http.client
import os
import signal
import unittest
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import site_rig
import test_load
from serve import rig
from site_rig import policy
from test_requests import RETURNS

FREE = "location /free { ration off; return 200; }"
THREADS = 8
setUpModule = test_load.setUpModule


class Load(test_load.OnEveryStore, site_rig.Site):
    workers = 4


class Lifetime:
    workers = 4

    def hammer(self, limit: int, disturb: Callable[[], None]) -> Counter:
        """Asks until every thread is refused, with a disturbance after every 200 answers."""
        self.open_site(policy(f"{limit}/h"), additions=RETURNS)
        answers = []

        def ask(path: str) -> None:
            status = None
            while status != 429:
                try:
                    status = self.visit(path).status
                except (OSError, http.client.HTTPException):
                    status = "lost"
                answers.append(status)

        with ThreadPoolExecutor(THREADS) as pool:
            threads = [pool.submit(ask, path) for path in ["/text", "/page"] * (THREADS // 2)]
            for mark in range(100, limit, 200):
                harness.wait_until(lambda: len(answers) >= mark, "more answers")
                disturb()
        for thread in threads:
            thread.result()
        self.assertEqual(self.used(), limit)
        return Counter(answers)

    def test_reloads_under_load_lose_no_count(self) -> None:
        answers = self.hammer(1000, self.replace_workers)
        self.assertEqual((answers[200], answers[429]), (1000, THREADS))
        self.assertLessEqual(set(answers), {200, 429, "lost"})  # nginx closes an unused connection

    def test_a_killed_worker_costs_only_the_requests_that_it_had(self) -> None:
        answers = self.hammer(1000, lambda: self.replace_workers(kill=True))
        self.assertIn(answers[200], range(1000 - answers["lost"], 1001))
        self.assertLessEqual(set(answers), {200, 429, "lost"})

    def test_counts_outlive_a_restart_and_a_change_of_limit(self) -> None:
        self.open_site(policy("2/h"))
        self.assertEqual(self.statuses("/a", "/b", "/c"), [200, 200, 429])
        self.write_policies(policy("3/h"))
        self.replace_workers()
        self.assertEqual(self.statuses("/a", "/b"), [200, 429])
        self.gateway.stop()
        self.start_nginx()
        self.assertEqual(self.visit().status, 429)

    def test_nginx_stops_at_once_with_leases_held_and_visitors_waiting(self) -> None:
        self.open_site(policy("1 concurrent lease=1s", "wait = 50s"), additions=FREE)
        self.send("/slow")
        harness.wait_until(lambda: self.served, "the holder to arrive")
        self.send("/page")
        self.visit("/free")
        self.assertEqual(self.gateway.stop(), 0)
        self.wait_for_used(0)

    def test_a_worker_that_retires_still_serves_its_waiters(self) -> None:
        self.workers = 1
        self.open_site(policy("1 concurrent lease=1h", "wait = 50s"), additions=FREE)
        receipt = self.server.call("take", "site", "127.0.0.1").json["receipt"]
        waiter = self.send("/page")
        self.visit("/free")  # So the worker has read the request before it.
        [old] = self.worker_ids()
        self.gateway.popen.send_signal(signal.SIGHUP)
        harness.wait_until(lambda: b"shutting down" in Path(f"/proc/{old}/cmdline").read_bytes(),
                           "the worker to retire")
        self.server.call("release", "site", "127.0.0.1", receipt=receipt)
        self.assertEqual(waiter.answer().status, 200)
        harness.wait_until(lambda: old not in self.worker_ids(), "the worker to end")
        self.assertEqual(self.used(), 0)


class LifetimeOnFile(Lifetime, site_rig.Site):
    pass


class LifetimeOnRedis(Lifetime, site_rig.OnRedis):
    pass


class Stalls(site_rig.Site):
    workers = 1

    def test_a_stopped_lock_holder_holds_up_only_the_requests_that_need_its_lock(self) -> None:
        self.open_site(policy("100/h"), f"file:{self.scratch}/store?timeout=50s", additions=FREE)
        with rig.Holder(self.config, self.store, "site", "127.0.0.1"):
            stalled = self.send("/page")
            self.assertEqual(self.statuses("/free", "/free"), [200, 200])
            self.assertFalse(stalled.has_answer())
        self.assertEqual((stalled.answer().status, self.used()), (200, 1))

    def test_a_stopped_redis_holds_up_only_the_requests_that_need_it(self) -> None:
        redis = self.enterContext(harness.Redis())
        self.open_site(policy("100/h"), f"{redis.url}?timeout=50s", additions=FREE + RETURNS)
        redis.popen.send_signal(signal.SIGSTOP)
        self.addCleanup(redis.popen.send_signal, signal.SIGCONT)
        os.waitpid(redis.popen.pid, os.WUNTRACED)
        stalled = [self.send(path) for path in ["/page", "/text"] * 10]
        self.send("/left").close()
        self.assertEqual(self.statuses("/free", "/free"), [200, 200])
        self.assertFalse(any(client.has_answer() for client in stalled))
        redis.popen.send_signal(signal.SIGCONT)
        self.assertEqual({client.answer().status for client in stalled}, {200})
        self.wait_for_used(20)

    def test_a_store_that_is_down_is_up_to_on_failure(self) -> None:
        self.open_site(policy("1/h", match="/text") +
                       policy("1/h", "on_failure = accept", name="lenient", match="/page"),
                       f"redis://127.0.0.1:{harness.free_port()}", additions=RETURNS)
        self.assertEqual(self.statuses("/text", "/page"), [503, 200])
        self.assertEqual([line.split()[1] for line in self.logged(2)], ["failed", "degraded"])
        self.assertIn("ration: redis://127.0.0.1", self.gateway.output())

    def test_the_store_grows_under_the_workers(self) -> None:
        self.workers = 2
        self.open_site(policy("1/h", "key = query:k"), f"file:{self.scratch}/store?keys=100",
                       additions=RETURNS)
        for expected in 200, 429:
            with rig.Client(self.port) as client:
                self.assertEqual({client.ask("GET", f"/text?k={i}").status for i in range(900)},
                                 {expected})


class UnderValgrind:
    workers = 1

    def test_no_error_and_no_leak(self) -> None:
        self.wrapper = ("valgrind", "--leak-check=full", "--show-leak-kinds=definite",
                        "--num-callers=30", "--keep-debuginfo=yes", "--fullpath-after=",
                        "--log-file=valgrind.%p")
        self.open_site(
            policy("12/h", "refund = 3xx", "key = variable:http_x_user") +
            policy("100/h", "count = 410", name="gone") +
            policy("1 concurrent", "wait = 50s", name="one"),
            additions=RETURNS + "location = /metrics { ration off; ration_metrics; }")
        holder = self.send("/slow")
        harness.wait_until(lambda: self.served, "the holder to arrive")
        leavers = [self.send("/page"), self.send("/text")]
        self.assertEqual(self.visit("/metrics").status, 200)
        for leaver in leavers:
            leaver.close()
        self.logged(3)
        self.application.may_answer.set()
        self.assertEqual(holder.answer().status, 200)
        self.replace_workers()
        self.assertEqual(set(self.statuses(*["/page", "/text", "/gone", "/dressed"] * 6)),
                         {200, 410, 302, 429, 404})
        self.gateway.popen.send_signal(signal.SIGQUIT)
        self.gateway.popen.wait(harness.DEADLINE_S)

        reports = [path.read_text() for path in self.scratch.glob("valgrind.*")]
        self.assertEqual(["ERROR SUMMARY" in report for report in reports], [True] * 3)
        # nginx leaks a few blocks of its own. Whatever passed through the module names it.
        for report in reports:
            self.assertNotRegex(report, r"ngx_http_ration_module|bindings/nginx|Invalid ")


class ValgrindOnFile(UnderValgrind, site_rig.Site):
    pass


class ValgrindOnRedis(UnderValgrind, site_rig.OnRedis):
    pass


if __name__ == "__main__":
    unittest.main()
