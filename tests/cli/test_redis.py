"""The command on Redis, and when Redis is down."""
import socket
import unittest

import harness
import test_keys


class OnRedis(test_keys.KeyCases, harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.redis = cls.enterClassContext(harness.Redis())

    def setUp(self):
        super().setUp()
        self.redis.cli("FLUSHALL")
        self.store = f"{self.redis.url}?timeout=30s"

    def test_purge_has_nothing_to_do_and_stats_say_why_they_cannot(self):
        self.assertEqual(self.ration_json("purge"), {"released": 0})
        self.assert_fails("only memory: and file:", "stats")


class WhenRedisIsDown(harness.TestCase):
    def setUp(self):
        super().setUp()
        # Bound and not listening: it refuses connections, and nothing else can take the port.
        port = self.enterContext(socket.socket())
        port.bind(("127.0.0.1", 0))
        self.store = f"redis://app:hunter2@127.0.0.1:{port.getsockname()[1]}"

    def policy(self, on_failure):
        self.write("shop.ini", f"[store]\nurl = {self.store}?fallback=spare\n"
                               f"on_failure = {on_failure}\n[policy api]\nlimits = 1/h\n")
        return "--config", "shop.ini", "--policy", "api"

    def test_it_is_a_failure_that_names_the_store_without_its_password(self):
        for command in ("take", "k", "1/s"), ("clear", "k"), ("run", "k", "1/s", "--", "echo"):
            done = self.assert_fails("127.0.0.1", *command, status=3)
            self.assertNotIn("hunter2", done.stderr)

    def test_each_failure_policy_answers_as_degraded(self):
        for on_failure, statuses in ("accept", [0, 0]), ("refuse", [1]), ("local", [0, 1]):
            for status in statuses:
                answer = self.ration_json("take", "k", *self.policy(on_failure), status=status)
                self.assertEqual((answer["degraded"], answer["cause"]), (True, "unavailable"))
                self.assertIn("127.0.0.1", answer["error"])
                self.assertNotIn("hunter2", answer["error"])


if __name__ == "__main__":
    unittest.main()
