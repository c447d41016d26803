"""The commands on one key, and looking after a store, on a file."""
import json
import os
import subprocess
import time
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
            "accepted": True, "limit": 5, "used": 1, "remaining": 4,
            "blocked": False, "degraded": False,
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

    def test_a_rule_has_one_count_alone_and_with_others(self):
        self.take("acme", "3/30d", "--cost", "3")
        self.take("acme", "10/h")
        answer = self.take("acme", "3/30d,", "10/h", status=1)
        self.assertEqual([each["used"] for each in answer["limits"]], [3, 1])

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
        lists = ["1/h"], ["1/h sliding"], ["1/w", "1/d bucket"]
        self.take("bob", "1/h")
        for named in [], ["1/h", "1/d bucket"]:
            for rules in lists:
                self.take("alice", *rules)
            self.assertEqual(self.ration_json("clear", "alice", *named),
                             {"cleared": True, "found": True})
            self.assertEqual([self.used("alice", *rules) for rules in lists], [0, 0, 0])
        self.assertEqual(self.used("bob", "1/h"), 1)
        self.assertEqual(self.ration_json("clear", "alice"), {"cleared": True, "found": False})

    def test_a_wait_that_cannot_succeed_is_refused_without_sleeping(self):
        self.take("alice", "1/day")
        self.assertEqual(self.take("alice", "1/day", "--wait", "1h", status=1)["waited_ms"], 0)

    def test_a_wait_passes_when_its_turn_comes(self):
        for rule in "1/400ms", "1/400ms sliding":
            started = time.monotonic()
            self.take("alice", rule)
            answer = self.take("alice", rule, "--wait", "1h")
            elapsed_ms = (time.monotonic() - started) * 1000
            # Redis opens a window at the start of the millisecond.
            self.assertGreaterEqual(elapsed_ms, 399)
            self.assertLessEqual(answer["waited_ms"], min(elapsed_ms + 1, 400))

    def test_each_unit_has_a_cost_of_its_own(self):
        rules = "500/h,", "900", "tokens/h,", "1000000000000000", "bytes/h"
        answer = self.take("k", *rules, "--cost", "tokens=0", "--cost=2", "--cost",
                           "Bytes=999999999999999")
        self.assertEqual([each["remaining"] for each in answer["limits"]], [498, 900, 1])

    def test_settle_replaces_an_estimate_once_and_leaves_the_requests(self):
        for algorithm in "fixed", "sliding", "bucket":
            for real in 100, 1800:
                line = f"{algorithm} {real}", "5/d", f"1000 tokens/1000d {algorithm}"
                receipt = self.take(*line, "--cost", "tokens=500", "--receipt")["receipt"]
                for settled in True, False:
                    self.assertEqual(self.ration_json("settle", *line, "--receipt", receipt,
                                                      "--cost", f"tokens={real}"),
                                     {"settled": settled})
                answer = self.ration_json("peek", *line, "--cost", "tokens=0", status=real > 1000)
                self.assertEqual([each["used"] for each in answer["limits"]], [1, real])

    def test_a_plain_cost_may_be_settled_at_zero(self):
        receipt = self.take("k", "5/h", "--cost", "3", "--receipt")["receipt"]
        self.ration("settle", "k", "5/h", "--receipt", receipt, "--cost", "0")
        self.assertEqual(self.used("k", "5/h"), 0)

    def test_a_forced_take_counts_past_the_limit(self):
        answer = self.take("k", "5/h", "--cost", "8", "--force")
        self.assertEqual((answer["used"], answer["remaining"]), (8, 0))
        self.take("k", "5/h", status=1)

    def test_a_calendar_quota_closes_at_midnight_and_counts_far(self):
        before = time.time()
        answer = self.take("k", "9000000000/day", "calendar", "tz=+05:30", "--cost", "8000000000")
        self.assertEqual(answer["remaining"], 1000000000)
        midnight = (time.time() + answer["reset_in"] + 5.5 * 3600) // 86400 * 86400 - 5.5 * 3600
        self.assertLessEqual(before + answer["reset_in"] - 2, midnight)

    def test_a_lease_is_held_until_it_is_released(self):
        line = "jobs", "1", "concurrent", "lease=1h", "5/d"
        receipt = "--receipt", self.take(*line)["receipt"]
        self.take(*line, status=1)
        self.assertEqual(self.ration_json("extend", *line, *receipt), {"extended": True})
        for released in True, False:
            self.assertEqual(self.ration_json("release", *line, *receipt), {"released": released})
        self.assertEqual(self.ration_json("extend", *line, *receipt, status=1), {"extended": False})
        self.assertEqual([each["used"] for each in self.take(*line)["limits"]], [1, 2])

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
        self.assertIn("name them as the take did", said("give-back", "nobody"))

    def test_quiet_prints_nothing_but_a_receipt(self):
        for command, status in ("take", 0), ("take", 1), ("peek", 1), ("clear", 0):
            done = self.ration(command, "k", "1/h", "--quiet", status=status)
            self.assertEqual((done.stdout, done.stderr), ("", ""))
        receipt = self.ration("take", "k", "1 concurrent lease=1h", "--quiet").stdout
        self.assertEqual(self.ration("release", "k", "1 concurrent", "--receipt", receipt).stdout,
                         "released\n")
        self.assert_fails("can never fit", "take", "k", "1/h", "--cost", "2", "--quiet")

    def test_a_plain_cost_that_no_rule_would_count_is_bad_input(self):
        line = "k", "900 tokens/h", "--cost", "tokens=7"
        receipt = "--receipt", self.take(*line, "--receipt")["receipt"]
        for command, *rest in (["take"], ["peek"], ["give-back"], ["run", "--", "true"],
                               ["settle", *receipt], ["settle", "3 concurrent", *receipt]):
            self.assert_fails("no rule counts requests", command, *line, "--cost", "5", *rest)
        self.assertEqual(self.used(*line), 7)
        self.assertEqual(self.take(*line, "9 concurrent", "--cost", "5")["limits"][1]["used"], 5)

    def test_a_peek_asks_for_one_of_each_unit_that_has_no_cost(self):
        line = "k", "10 tokens/h", "99 tokens/d", "50 bytes/h"
        self.take(*line, "--cost", "tokens=9", "--cost", "bytes=0")
        self.assertEqual(self.ration_json("peek", *line)["remaining"], 1)
        self.ration("peek", *line, "--cost", "Tokens=2", status=1)
        self.take(*line, "--cost", "tokens=1", "--cost", "bytes=0")
        self.ration("peek", *line, status=1)
        self.assert_fails("the cost in tokens is missing", "take", *line)

    def test_resize_enlarges_a_store_and_keeps_its_counts(self):
        self.take("a", "5/h sliding", "--cost", "3")
        answer = self.ration_json("resize", "--keys", "50000", "--log-space", "2M")
        self.assertEqual(answer, self.ration_json("stats"))
        self.assertGreaterEqual(answer["capacity"], 50000)
        self.assertEqual(answer["log_space"], 2 << 20)
        self.assertEqual(self.used("a", "5/h sliding"), 3)
        self.assert_fails(str(answer["capacity"]), "resize", "--keys", "10")
        self.ration("verify")

    def test_stats_count_live_keys_and_log_space(self):
        self.take("a", "5/h")
        for _ in range(9):
            self.take("b", "50/h sliding")
        stats = self.ration_json("stats")
        self.assertGreater(stats.pop("log_space_used"), 0)
        self.assertGreater(stats.pop("max_size"), stats["size"])
        self.assertEqual(stats.pop("unattributed_keys"), 0)
        self.assertEqual(stats, {
            "store": f"file:{self.scratch}/store", "capacity": 1000, "live_keys": 2, "format": 3,
            "log_space": 1 << 20, "size": (self.scratch / "store").stat().st_size})
        self.assertRegex(self.ration("stats").stdout, r"(?s)live keys  2\n.*% of the ceiling of")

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

    def test_a_report_on_a_missing_store_is_a_failure(self):
        for line in "stats", "verify", "resize --keys 9000":
            self.assert_fails("No such file", *line.split(), status=3)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_what_only_looks_or_takes_away_finds_a_missing_store_empty_and_leaves_it_so(self):
        receipt = self.take("k", "1 concurrent", "--store", "memory:")["receipt"]
        policies = self.write("p.ini", "[policy p]\nlimits = 5/h\n")
        answers = {
            "peek k 5/h": ("remaining", 5),
            "clear k": ("found", False),
            "clear --all --config p.ini --policy p": ("keys", 0),
            "give-back k": ("refunded", False),
            f"settle k 5/h --cost 2 --receipt {receipt}": ("settled", False),
            f"release k 1 concurrent --receipt {receipt}": ("released", False),
            f"extend k 1 concurrent --receipt {receipt}": ("extended", False),
            "unblock k --config p.ini --policy p": ("unblocked", False),
            "blocks": ("blocks", []),
            "purge": ("released", 0),
        }
        for line, (field, value) in answers.items():
            for store in self.store, "file:lost?on_failure=local&fallback=spare":
                answer = self.ration_json(*line.split(), "--store", store,
                                          status=field == "extended")
                self.assertEqual(answer[field], value, line)
        self.assertEqual(list(self.scratch.iterdir()), [policies])

    def test_a_store_that_fails_exits_with_3_and_is_left_alone(self):
        foreign = self.write("notes", "not a store\n")
        self.assert_fails("file:notes: ", "take", "a", "5/h", "--store", "notes", status=3)
        self.assertEqual(foreign.read_text(), "not a store\n")
        self.assert_fails("No such file", "take", "a", "5/h", "--store", "no/where", status=3)

    def test_a_failure_policy_marks_its_answer_with_the_cause(self):
        store = "file:tiny?keys=1&max_size=0&on_failure=accept"
        answers = (self.ration("take", f"k{i}", "5/h", "--store", store, "--json")
                   for i in range(1000))
        done = next(done for done in answers if done.stderr)
        answer = json.loads(done.stdout)
        self.assertEqual((answer["accepted"], answer["degraded"], answer["cause"]),
                         (True, True, "full"))
        self.assertEqual(done.stderr, f"ration: degraded: {answer['error']}\n")


if __name__ == "__main__":
    unittest.main()
