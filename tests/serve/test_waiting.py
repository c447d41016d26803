"""A policy's wait."""
import random
import time
import unittest

from rig import TestCase, policy


class Waiting(TestCase):
    def test_an_answer_comes_when_its_turn_has(self):
        for limits in "1/300ms", "1/300ms sliding", "1/300ms bucket":
            server = self.serve(policy(limits, "wait = 1min"), "memory:")
            began = time.monotonic()
            clients = [self.connect(server).send("GET", "/auth/api") for _ in range(3)]
            self.assertEqual([client.answer().status for client in clients], [204] * 3)
            self.assertGreaterEqual(time.monotonic() - began, 0.6)
            self.assertEqual(server.takes(), {"accepted": 3})
            self.assertEqual(server.metrics()["ration_waiters"], 0)

    def test_a_waiter_is_told_how_long_it_waited_and_keeps_its_connection(self):
        server = self.serve(policy("1 concurrent lease=1h", "wait = 1d"))
        first = server.call("take").json
        client = self.connect(server)
        began = time.monotonic()
        client.send_call("take")
        server.wait_for_metric("ration_waiters", 1)
        server.call("release", receipt=first["receipt"])
        waited_ms = client.answer().json["waited_ms"]
        self.assertEqual(first["waited_ms"], 0)
        self.assertTrue(0 < waited_ms <= (time.monotonic() - began) * 1000 + 1, waited_ms)
        self.assertEqual(client.ask("GET", "/healthz").status, 200)

    def test_a_takes_own_wait_replaces_the_policys(self):
        server = self.serve(policy("1/h sliding") + "[policy slow]\nlimits = 1/h\nwait = 1d\n")
        for name in "api", "slow":
            server.call("take", name)
        self.assertEqual(server.call("take", "slow", wait=0).status, 429)
        self.assertEqual(server.call("take", wait=0.5).status, 429)
        self.assertEqual(server.call("peek", wait="1d").status, 200)
        self.connect(server).send_call("take", wait="1d")
        self.connect(server).send_call("take", wait=86400)
        server.wait_for_metric("ration_waiters", 2)

    def test_waiters_for_a_lease_get_it_in_the_order_they_came(self):
        server = self.serve(policy("1 concurrent lease=1h", "wait = 1d", server="workers = 3"))
        receipt = server.call("take").json["receipt"]
        waiters = []
        while len(waiters) < 9:
            waiters.append(self.connect(server).send_call("take"))
            server.wait_for_metric("ration_waiters", len(waiters))
        while waiters:
            server.call("release", receipt=receipt)
            receipt = waiters.pop(0).answer().json["receipt"]
            self.assertFalse(any(waiter.has_answer() for waiter in waiters))

    def test_a_turn_beyond_the_wait_is_refused_at_once_and_not_charged(self):
        server = self.serve(policy("1/h sliding", "wait = 30min"))
        self.assertEqual([server.call("take").status for _ in range(2)], [200, 429])
        self.assertEqual(server.used("alice"), 1)

    def test_waiters_hold_no_thread_and_give_their_turns_back_when_they_leave(self):
        for limits in "1/h", "1/h sliding", "1/h bucket":
            server = self.serve(policy(limits, "wait = 9d", server="workers = 1"), "memory:")
            server.get("/auth/api")
            clients = []
            while len(clients) < 50:
                clients.append(self.connect(server).send("GET", "/auth/api"))
                server.wait_for_metric("ration_waiters", len(clients))
            self.assertEqual(server.call("take", key="bob").status, 200)
            random.Random(1).shuffle(clients)
            while clients:
                clients.pop().close()
                server.wait_for_metric("ration_waiters", len(clients))
            self.assertEqual(server.takes(), {"accepted": 2, "abandoned": 50})
            self.assertLessEqual(server.call("peek", key="127.0.0.1").json["retry_after"], 3600)

    def test_a_request_waits_for_one_of_several_policies(self):
        server = self.serve(policy("1/200ms sliding", "wait = 1min", "match = /*") +
                            "[policy all]\nlimits = 3/h\nmatch = /*\n")
        clients = [self.connect(server).send("GET", "/auth", {"X-Forwarded-Uri": "/"})
                   for _ in range(4)]
        self.assertEqual(sorted(client.answer().status for client in clients), [204, 204, 204, 429])

    def test_waiters_get_at_most_half_of_the_connections(self):
        server = self.serve(policy("1/h bucket", "wait = 9d", server="max_connections = 40"))
        server.get("/auth/api")
        for _ in range(20):
            self.connect(server).send("GET", "/auth/api")
        server.wait_for_metric("ration_waiters", 20)
        refusal = server.get("/auth/api")
        self.assertEqual(refusal.status, 429)
        self.assertIn("Retry-After", refusal.headers)
        self.assertEqual(server.takes(), {"accepted": 1, "refused": 1})
        self.assertLessEqual(server.call("peek", key="127.0.0.1").json["retry_after"], 21 * 3600)

    def test_a_waiter_outlasts_the_idle_timeout_and_a_reload_that_drops_its_policy(self):
        config = policy("1 concurrent lease=1h", "wait = 1d", server="idle_timeout = 1s")
        server = self.serve(config)
        receipt = server.call("take").json["receipt"]
        waiter = self.connect(server).send_call("take")
        server.wait_for_metric("ration_waiters", 1)
        self.assertTrue(self.connect(server).is_closed())
        self.reload(server, "[policy other]\nlimits = 1/h\n")
        self.ration("release", "alice", "--receipt", receipt, "--policy", "api",
                    "--config", self.write("old.ini", config))
        self.assertIn('"api"', waiter.answer().headers["RateLimit-Policy"])


if __name__ == "__main__":
    unittest.main()
