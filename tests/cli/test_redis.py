"""The command on Redis, and when Redis is down."""
import socket
import unittest

import harness
import test_keys
import test_operator


class OnRedis(test_keys.KeyCases, test_operator.OperatorCases, harness.TestCase):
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


class TokensOfFormat2(harness.TestCase):
    """A policy that counts by address stores any key as it comes, as format 2 did."""

    def setUp(self):
        super().setUp()
        self.redis = self.enterContext(harness.Redis())
        self.store = f"{self.redis.url}?timeout=30s"
        old = self.write("old.ini", "[policy api]\nlimits = 9/h\n")
        self.config = self.write("new.ini",
                                 "[policy api]\nlimits = 9/h\nkey = header:Authorization\n")
        self.policy = "--config", self.config, "--policy", "api"
        for words in (("take", "header:Bearer secret-1", "--cost", "4"),
                      ("block", "header:Bearer secret-2", "1h")):
            self.ration_json(*words, "--config", old, "--policy", "api")

    def is_blocked(self, key):
        return '"blocked":true' in harness.run(harness.RATION, "peek", key, *self.policy, "--json",
                                               "--store", self.store).stdout

    def test_purge_moves_them_to_their_digests(self):
        self.ration_json("purge", "--config", self.config)
        self.assertNotIn("secret", self.redis.cli("KEYS", "*"))
        self.assertEqual(self.ration_json("peek", "secret-1", *self.policy)["used"], 4)
        self.assertTrue(self.is_blocked("secret-2"))

    def test_purge_keeps_a_block_where_the_digest_has_a_count_already(self):
        self.ration_json("take", "secret-2", *self.policy)
        self.ration_json("purge", "--config", self.config)
        self.assertNotIn("secret", self.redis.cli("KEYS", "*"))
        self.assertTrue(self.is_blocked("secret-2"))

    def test_a_list_by_the_policys_name_shows_a_digest_that_clear_accepts(self):
        [block] = self.ration_json("blocks", "--policy", "api")["blocks"]
        self.assertNotIn("secret", block["key"])
        self.assertTrue(self.ration_json("clear", block["key"], *self.policy)["found"])
        self.assertFalse(self.is_blocked("header:Bearer secret-2"))

    def test_unblock_accepts_the_bare_token(self):
        self.assertTrue(self.ration_json("unblock", "secret-2", *self.policy)["unblocked"])
        self.assertFalse(self.is_blocked("header:Bearer secret-2"))


class WhenRedisGoesDown(harness.TestCase):
    def test_a_command_under_a_lease_runs_on_and_ration_says_what_failed(self):
        redis = self.enterContext(harness.Redis())
        job = self.enterContext(harness.Process(
            harness.RATION, "run", "k", "1 concurrent lease=200ms", "--store",
            f"{redis.url}?timeout=30s", "--", "sh", "-c",
            "echo started; until [ -e done ]; do sleep 0.02; done; exit 7", cwd=self.scratch))
        job.wait_for_output("started")
        redis.stop()
        job.wait_for_output("ration: cannot extend the lease")
        self.write("done", "")
        self.assertEqual(job.popen.wait(harness.DEADLINE_S), 7)
        self.assertEqual(job.output().count("cannot extend"), 1)
        self.assertIn("ration: cannot release the lease", job.output())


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

    def test_what_only_looks_or_takes_away_creates_no_fallback(self):
        self.assertTrue(self.ration_json("peek", "k", *self.policy("local"))["degraded"])
        for command in "clear", "give-back", "unblock":
            self.assert_fails("127.0.0.1", command, "k", *self.policy("local"), status=3)
        self.assertEqual([path.name for path in self.scratch.iterdir()], ["shop.ini"])

    def test_run_goes_on_without_a_lease_if_the_failure_policy_accepts(self):
        done = self.ration("run", "k", "1 concurrent lease=4ms", "--store",
                           f"{self.store}?on_failure=accept", "--", "sleep", "0.05")
        self.assertRegex(done.stderr, r"\Aration: degraded: .*\n\Z")

    def test_each_failure_policy_answers_as_degraded(self):
        for on_failure, statuses in ("accept", [0, 0]), ("refuse", [1]), ("local", [0, 1]):
            for status in statuses:
                answer = self.ration_json("take", "k", *self.policy(on_failure), status=status)
                self.assertEqual((answer["degraded"], answer["cause"]), (True, "unavailable"))
                self.assertIn("127.0.0.1", answer["error"])
                self.assertNotIn("hunter2", answer["error"])


if __name__ == "__main__":
    unittest.main()
