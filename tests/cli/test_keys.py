"""take, peek, give-back and clear, and looking after a store, on a file."""
import json
import os
import subprocess
import unittest

import harness


class KeyCases:
    """What holds on every store; test_redis.py runs these too."""

    def take(self, *arguments, status=0):
        return self.ration_json("take", *arguments, status=status)

    def used(self, *arguments):
        return self.ration_json("peek", *arguments, status=None)["used"]

    def test_a_first_take_reports_the_whole_window(self):
        self.assertEqual(self.take("alice", "5/h"), {
            "accepted": True, "limit": 5, "used": 1, "remaining": 4, "degraded": False,
            "reset_in": 3600, "reset_in_ms": 3600000, "retry_after": 0, "retry_after_ms": 0})

    def test_a_refusal_exits_with_1_and_says_when_to_return(self):
        self.take("alice", "3/h", "--cost", "2")
        answer = self.take("alice", "3/h", "--cost=2", status=1)
        self.assertEqual((answer["accepted"], answer["used"], answer["remaining"]), (False, 2, 1))
        self.assertTrue(0 < answer["retry_after_ms"] <= 3600000)
        self.assertEqual(answer["retry_after"], -(-answer["retry_after_ms"] // 1000))

    def test_forty_processes_started_together_let_exactly_five_through(self):
        gate, opener = os.pipe()
        script = 'read -r _; exec "$0" take crowd 5/h --store "$1"'
        takers = [subprocess.Popen(["sh", "-c", script, harness.RATION, self.store], stdin=gate,
                                   stdout=subprocess.DEVNULL) for _ in range(40)]
        os.close(gate)
        os.close(opener)
        statuses = [taker.wait(harness.DEADLINE_S) for taker in takers]
        self.assertEqual(sorted(statuses), [0] * 5 + [1] * 35)

    def test_a_peek_answers_as_a_take_would_and_counts_nothing(self):
        self.ration("peek", "alice", "1/h")
        self.take("alice", "1/h")
        self.ration("peek", "alice", "1/h", status=1)

    def test_several_rules_are_charged_together_and_name_the_one_that_binds(self):
        self.take("alice", "5/day", "2/h sliding", "--cost", "2")
        answer = self.take("alice", "2/h sliding", "5/day", status=1)
        self.assertEqual((answer["binding"], answer["limit"]), (0, 2))
        self.assertEqual([(each["rule"], each["accepted"], each["remaining"])
                          for each in answer["limits"]],
                         [("2/h sliding", False, 0), ("5/d", True, 3)])

    def test_give_back_tells_whether_it_refunded(self):
        for rules, named in (["5/h"], []), (["5/h bucket"],) * 2, (["5/h", "9/d"],) * 2:
            with self.subTest(rules):
                key = " ".join(rules)
                self.assertEqual(self.ration_json("give-back", key, *named), {"refunded": False})
                self.take(key, *rules, "--cost", "3")
                self.assertEqual(self.ration_json("give-back", key, *named, "--cost", "2"),
                                 {"refunded": True})
                self.assertEqual(self.used(key, *rules), 1)

    def test_a_receipt_refunds_its_own_take_once(self):
        receipt = self.take("--receipt", "alice", "3/h", "--cost", "2")["receipt"]
        self.take("alice", "3/h")
        self.assertIsNone(self.take("alice", "3/h", "--receipt", status=1)["receipt"])
        for refunded in True, False:
            self.assertEqual(self.ration_json("give-back", "alice", "3/h", "--receipt", receipt),
                             {"refunded": refunded})
        self.assertEqual(self.used("alice", "3/h"), 1)

    def test_clear_forgets_a_key_under_every_list_of_rules(self):
        lists = ["1/h"], ["1/h sliding"], ["1/h", "1/d bucket"]
        self.take("bob", "1/h")
        for named in [], ["1/h", "1/d bucket"]:
            for rules in lists:
                self.take("alice", *rules)
            self.assertEqual(self.ration_json("clear", "alice", *named), {"cleared": True})
            self.assertEqual([self.used("alice", *rules) for rules in lists], [0, 0, 0])
        self.assertEqual(self.used("bob", "1/h"), 1)

    def test_a_wait_that_cannot_succeed_is_refused_without_sleeping(self):
        self.take("alice", "1/day")
        self.assertEqual(self.take("alice", "1/day", "--wait", "1h", status=1)["waited_ms"], 0)

    def test_a_wait_passes_when_its_turn_comes(self):
        self.take("alice", "1/300ms sliding")
        answer = self.take("alice", "1/300ms sliding", "--wait", "1h")
        self.assertLessEqual(answer["waited_ms"], 300)

    def test_a_cost_that_can_never_fit_is_bad_input(self):
        self.assert_fails("can never fit", "take", "alice", "5/h", "--cost", "6")


class OnAFile(KeyCases, harness.TestCase):
    def test_answers_in_words_name_what_is_left_and_for_how_long(self):
        def said(*arguments, status=0):
            return self.ration(*arguments, status=status).stdout

        self.assertEqual(said("peek", "a", "5/h"), "accepted: 5 of 5 left\n")
        self.assertEqual(said("take", "a", "1/90m"), "accepted: 0 of 1 left, resets in 1h30m\n")
        self.assertRegex(said("take", "a", "1/90m", status=1), "^refused: 0 of 1 left, retry in 1h")
        self.assertEqual(said("take", "b", "9/d", "2/250ms"),
                         "accepted: 1 of 2 left under 2/250ms, resets in 250ms\n")
        receipt = said("take", "c", "5/h", "--receipt").split("receipt: ")[1]
        self.assertEqual(said("give-back", "c", "5/h", "--receipt", receipt), "refunded\n")
        self.assertIn("name them as the take did", said("give-back", "b"))

    def test_stats_count_live_keys_and_log_space(self):
        self.take("a", "5/h")
        for _ in range(9):
            self.take("b", "50/h sliding")
        stats = self.ration_json("stats")
        self.assertGreater(stats.pop("log_space_used"), 0)
        self.assertEqual(stats, {
            "store": f"file:{self.scratch}/store", "capacity": 1000, "live_keys": 2,
            "log_space": 1 << 20, "size": (self.scratch / "store").stat().st_size})
        self.assertIn("live keys  2 of 1000 (0.2%)\n", self.ration("stats").stdout)

    def test_purge_releases_what_has_expired(self):
        self.take("lasting", "5/h")
        self.take("brief", "5/1ms")
        harness.wait_until(lambda: self.ration_json("purge") == {"released": 1})
        self.assertEqual(self.ration("purge").stdout, "released 0 expired keys\n")

    def test_verify_tells_a_sound_store_from_a_damaged_one(self):
        self.take("a", "5/h")
        self.assertIs(self.ration_json("verify")["sound"], True)
        path = self.scratch / "store"
        size = path.stat().st_size
        path.write_bytes(path.read_bytes()[:size // 50].ljust(size, b"\x55"))
        self.assert_fails(f"file:{path}: ", "verify", status=3)

    def test_stats_and_verify_do_not_create_a_missing_store(self):
        for command in "stats", "verify":
            self.assert_fails("No such file", command, status=3)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_a_store_that_fails_exits_with_3_and_is_left_alone(self):
        foreign = self.write("notes", "not a store\n")
        self.assert_fails("file:notes: ", "take", "a", "5/h", "--store", "notes", status=3)
        self.assertEqual(foreign.read_text(), "not a store\n")
        self.assert_fails("No such file", "take", "a", "5/h", "--store", "no/where", status=3)

    def test_a_failure_policy_marks_its_answer_with_the_cause(self):
        store = "file:tiny?keys=1&on_failure=accept"
        answers = (self.ration("take", f"k{i}", "5/h", "--store", store, "--json")
                   for i in range(1000))
        done = next(done for done in answers if done.stderr)
        answer = json.loads(done.stdout)
        self.assertEqual((answer["accepted"], answer["degraded"], answer["cause"]),
                         (True, True, "full"))
        self.assertEqual(done.stderr, f"ration: degraded: {answer['error']}\n")


if __name__ == "__main__":
    unittest.main()
