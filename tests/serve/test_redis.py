"""The server on Redis, healthy and not."""
import json
import re
import signal
import socket
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from harness import Redis, wait_until
from operations import OperationTests
from rig import JSON, Client, TestCase, policy

FAILURE_POLICIES = "".join(f"[policy {name}]\nlimits = 1/h\n{setting}\n" for name, setting in [
    ("open", "on_failure = accept"), ("shut", "on_failure = refuse"),
    ("local", "on_failure = local"), ("trial", "shadow = true")])


class Operations(OperationTests, TestCase):
    def setUp(self):
        super().setUp()
        self.store = f"{self.enterContext(Redis()).url}?timeout=1min"

    def test_redis_cannot_be_resized(self):
        answer = self.serve(policy("1/h")).send_json("resize", keys=5000)
        self.assertEqual((answer.status, answer.json["cause"]), (400, "invalid"))


class OnRedis(TestCase):
    def setUp(self):
        super().setUp()
        self.start_redis()
        self.patient_url = f"redis+unix://{self.scratch}/redis?timeout=1min"

    def start_redis(self):
        """With a socket that, unlike a port, nobody else can take during a restart."""
        self.redis = self.enterContext(Redis("--unixsocket", self.scratch / "redis"))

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
        with self.frozen():
            client = self.connect(server).send_call("take")
            server.wait_for_metric("ration_pending", 1)
            self.assertEqual(server.get("/healthz").status, 200)
            self.assertEqual(server.get("/auth/api", source="127.0.0.2").status, 204)
            self.assertEqual(server.takes(), {"exempt": 1})
        self.assertEqual(client.answer().status, 200)

    def test_every_kind_of_request_is_pipelined_and_gets_its_own_answer(self):
        server = self.serve(policy("99/h") + "[policy org]\nlimits = 9999/h\n", self.patient_url)
        for cost in range(1, 61):
            for key in "back", "gone":
                server.call("take", key=f"{key}-{cost}", cost=cost)

        def send(route, key, cost):
            both = [{"policy": "api", "key": f"{key}-{cost}"}, {"policy": "org", "key": str(cost)}]
            body = json.dumps({"all": both, "cost": cost}).encode()
            return self.connect(server).send("POST", f"/v1/{route}", JSON, body)

        def reads():
            stats = self.redis.cli("info", "stats")
            return int(re.search(r"total_reads_processed:(\d+)", stats)[1])
        calls = [(route, key, cost) for cost in range(1, 61)
                 for route, key in (("take", "take"), ("peek", "back"), ("give-back", "gone"))]
        before = reads()
        with self.frozen():
            clients = [send(*call) for call in calls]
            wait_until(lambda: (now := server.metrics())["ration_pending"] +
                       now["ration_overloaded_total"] == len(calls))
        answers = [client.answer().json for client in clients]
        self.assertLess(reads() - before, len(calls) * 3 / 4)
        for (route, key, cost), answer in zip(calls, answers):
            if "never sent" in answer.get("error", ""):  # on a machine that took 5 s
                answer = send(route, key, cost).answer().json
            if route == "give-back":
                self.assertEqual((answer, server.used(f"{key}-{cost}")), ({"refunded": True}, 0))
            else:
                self.assertEqual(answer["all"][0]["used"], cost)

    def test_overload_leaves_a_tenth_of_the_connections_free_and_obeys_on_failure(self):
        server = self.serve(policy("9/h", server="max_connections = 10") + FAILURE_POLICIES,
                            f"{self.patient_url}&fallback=memory:")
        probe = self.connect(server)
        with self.frozen():
            for _ in range(9):
                self.connect(server).send_call("peek")
            wait_until(lambda: b"\nration_pending 9\n" in probe.ask("GET", "/metrics").body)
            self.assert_error(probe.send_call("take").answer(), 503, "unavailable", "too many")
            statuses = [probe.ask("GET", f"/auth/{name}").status
                        for name in ("api", "open", "shut", "trial", "local", "local")]
            self.assertEqual(statuses, [503, 204, 429, 204, 204, 429])
            self.assertIn(b"\nration_overloaded_total 7\n", probe.ask("GET", "/metrics").body)

    def test_requests_that_queued_for_five_seconds_are_never_sent(self):
        server = self.serve(policy("99/h") + FAILURE_POLICIES, self.patient_url)
        with self.frozen():
            for _ in range(20):  # One by one, so that each of the threads is left waiting.
                self.connect(server).send_call("peek")
                self.connect(server).send("GET", "/v1/blocks")
                server.get("/metrics")
            late, let_through = (self.connect(server).send_call("take", name)
                                 for name in ("api", "open"))
            listing = self.connect(server).send("GET", "/v1/blocks")
            for client in late, listing:
                self.assert_error(client.answer(), 503, "timeout", "never sent")
            self.assertEqual(let_through.answer().json["cause"], "timeout")
        self.assertEqual((server.used("alice"), server.used("alice", "open")), (0, 0))

    def test_sigterm_waits_for_redis_to_answer(self):
        server = self.serve(policy("5/h", server="workers = 1"), self.patient_url)
        with self.frozen():
            client = self.connect(server).send("GET", "/auth/api")
            server.wait_for_metric("ration_pending", 1)
            server.popen.terminate()
            server.wait_for_output("draining")
        self.assertEqual(client.answer().status, 204)

    def test_readiness_follows_redis_without_any_traffic(self):
        server = self.serve(policy("5/h"), f"{self.patient_url}&on_failure=accept")

        def wait_for(status):
            wait_until(lambda: server.get("/readyz").status == status, f"/readyz to be {status}")
        wait_for(200)
        with self.frozen():
            self.assert_error(server.get("/readyz"), 503, "timeout", "the log says why")
            self.assertEqual(server.metrics()["ration_store_up"], 0)
        wait_for(200)
        self.redis.stop()
        self.assertEqual([server.get(path).status for path in ("/readyz", "/healthz")], [503, 200])
        self.start_redis()
        wait_for(200)

    def test_a_redis_that_answers_peeks_but_no_take_is_not_ready(self):
        server = self.serve(policy("5/h"), self.patient_url)
        self.redis.cli("config", "set", "min-replicas-to-write", "1")
        wait_until(lambda: (server.call("take").status, server.get("/readyz").status) == (503, 503))

    def test_a_store_that_calls_the_probe_invalid_is_not_ready(self):
        proxy = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        port = proxy.getsockname()[1]
        server = self.serve(policy("5/h"), f"redis://127.0.0.1:{port}?timeout=1min")
        client = self.connect(server)
        client.send("GET", "/readyz")
        with proxy.accept()[0] as connection, connection.makefile("rb") as commands:
            def refuse_all():
                for line in commands:
                    for _ in range(int(line[1:])):
                        commands.read(int(commands.readline()[1:]) + 2)
                    connection.sendall(b"-CROSSSLOT Keys do not hash to the same slot\r\n")
            with ThreadPoolExecutor() as pool:
                pool.submit(refuse_all)
                try:
                    wait_until(lambda: server.get("/readyz").json["cause"] == "invalid")
                    self.assertEqual(server.get("/readyz").status, 503)
                finally:
                    connection.shutdown(socket.SHUT_RDWR)

    def test_each_policy_decides_what_happens_while_redis_is_silent(self):
        server = self.serve(policy("5/h") + FAILURE_POLICIES,
                            f"{self.redis.url}?timeout=200ms&fallback=memory:")
        with self.frozen():
            answers = [server.get(f"/auth/{name}") for name in ("api", "open", "shut", "trial")]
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
        self.assertNotIn("refused client", server.output())

    def test_redis_is_used_again_once_it_is_back(self):
        server = self.serve(policy("5/h"), self.patient_url)
        self.redis.stop()
        self.assertEqual(server.call("take").status, 503)
        self.start_redis()
        wait_until(lambda: server.call("take").status == 200, "Redis to be used again")


if __name__ == "__main__":
    unittest.main()
