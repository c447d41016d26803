"""The server on Redis, healthy and not."""
import json
import signal
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from harness import Redis, wait_until
from rig import JSON, Client, TestCase, policy


class OnRedis(TestCase):
    def setUp(self):
        super().setUp()
        self.redis = self.enterContext(Redis())
        self.patient_url = f"{self.redis.url}?timeout=1min"

    @contextmanager
    def frozen(self):
        self.redis.popen.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.redis.popen.send_signal(signal.SIGCONT)

    def test_two_servers_enforce_one_exact_limit(self):
        for limits in "500/day", "500/day sliding", "1/day bucket burst=500":
            servers = [self.serve(policy(limits), self.patient_url) for _ in range(2)]

            def passed(number):
                with Client(servers[number % 2].port) as client:
                    return [client.ask("GET", "/auth/api").status for _ in range(25)]
            with ThreadPoolExecutor(32) as threads:
                statuses = sum(threads.map(passed, range(32)), [])
            self.assertEqual((statuses.count(204), statuses.count(429)), (500, 300))

    def test_every_operation_works(self):
        server = self.serve(policy("5/h"), self.patient_url)
        receipt = server.call("take", cost=3, receipt=True).json["receipt"]
        server.call("take")
        self.assertTrue(server.call("give-back", receipt=receipt).json["refunded"])
        self.assertEqual(server.used("alice"), 1)
        server.call("clear")
        self.assertEqual(server.used("alice"), 0)

    def test_waiters_pass_in_turn_or_give_their_turn_back(self):
        server = self.serve(policy("1/200ms sliding", "wait = 1min") +
                            "[policy slow]\nlimits = 1/h bucket\nwait = 1d\n", self.patient_url)
        clients = [self.connect(server).send("GET", "/auth/api") for _ in range(3)]
        self.assertEqual([client.answer().status for client in clients], [204] * 3)
        server.get("/auth/slow")
        with Client(server.port).send("GET", "/auth/slow"):
            server.wait_for_metric("ration_waiters", 1)
        server.wait_for_metric("ration_waiters", 0)
        self.assertLessEqual(server.call("peek", "slow", "127.0.0.1").json["retry_after"], 3600)

    def test_a_frozen_redis_stalls_only_the_requests_that_need_it(self):
        server = self.serve(policy("5/h", "exempt = 127.0.0.2", server="workers = 1"),
                            self.patient_url)
        costs = [number % 6 + 1 for number in range(60)]
        with self.frozen():
            clients = [self.connect(server).send("POST", "/v1/take", JSON, json.dumps(
                {"policy": "api", "key": str(key), "cost": cost}).encode())
                for key, cost in enumerate(costs)]
            self.assertEqual(server.get("/healthz").status, 200)
            self.assertEqual(server.get("/auth/api", source="127.0.0.2").status, 204)
            self.assertEqual(server.takes(), {"exempt": 1})
        for client, cost in zip(clients, costs):  # They went out in batches; none gets another's.
            if cost <= 5:
                self.assertEqual(client.answer().json["used"], cost)
            else:
                self.assert_error(client.answer(), 400, "never_fits", "never fit")

    def test_requests_for_a_frozen_redis_leave_a_tenth_of_the_connections_free(self):
        server = self.serve(policy("999/h", server="max_connections = 200"), self.patient_url)
        with self.frozen():
            clients = [self.connect(server).send("GET", "/auth/api") for _ in range(185)]
            wait_until(lambda: server.takes() == {"failed": 5}, "five to be turned away")
            self.assert_error(server.call("take"), 503, "unavailable", "too many requests")
        statuses = sorted(client.answer().status for client in clients)
        self.assertEqual(statuses, [204] * 180 + [503] * 5)

    def test_a_request_that_queued_for_five_seconds_is_never_sent(self):
        server = self.serve(policy("99/h", server="workers = 1"), self.patient_url)
        body = b'{"policy": "api", "key": "alice"}'
        with self.frozen():
            for _ in range(8):  # Peeks go one by one, so these occupy every thread.
                self.connect(server).send("POST", "/v1/peek", JSON, body)
            server.wait_for_metric("ration_connections", 9)
            late = self.connect(server).send("POST", "/v1/take", JSON, body)
            server.get("/healthz")
            time.sleep(5.5)
        self.assert_error(late.answer(), 503, "timeout", "never sent")
        self.assertEqual(server.used("alice"), 0)

    def test_sigterm_waits_for_redis_to_answer(self):
        server = self.serve(policy("5/h", server="workers = 1"), self.patient_url)
        with self.frozen():
            client = self.connect(server).send("GET", "/auth/api")
            server.get("/healthz")
            server.popen.terminate()
            server.wait_for_output("draining")
        self.assertEqual(client.answer().status, 204)

    def test_each_policy_decides_what_happens_while_redis_is_silent(self):
        settings = {"api": "", "open": "on_failure = accept", "shut": "on_failure = refuse",
                    "trial": "shadow = true"}
        server = self.serve("".join(f"[policy {name}]\nlimits = 5/h\n{setting}\n"
                                    for name, setting in settings.items()),
                            f"{self.redis.url}?timeout=200ms")
        with self.frozen():
            answers = [server.get(f"/auth/{name}") for name in settings]
            self.assertEqual([(answer.status, answer.limit_fields) for answer in answers],
                             [(503, {}), (204, {}), (429, {"retry-after": "1"}), (204, {})])
            self.assertNotIn(b"redis", answers[0].body)
            for route in "take", "peek", "give-back", "clear":
                failure = server.call(route)
                self.assertEqual(failure.status, 503)
                self.assertIn(self.redis.url, failure.json["error"])
            self.assertIn(self.redis.url, server.call("take", "open").json["error"])
        self.assertEqual(server.takes(), {"failed": 2})
        self.assertEqual(server.metrics()['ration_degraded_total{policy="open"}'], 2)
        wait_until(lambda: server.call("take", key="bob").status == 200, "Redis to be used again")


if __name__ == "__main__":
    unittest.main()
