"""The programs in examples/, each run as processes that share a file store."""
import re
import time
import unittest

import harness


class Examples(harness.TestCase):
    def example(self, name, *arguments, input="", **env):
        return harness.run(harness.BUILD / "examples" / name, *arguments, input=input,
                           env={"RATION_STORE": self.store, **env})

    def test_the_api_answers_429_with_retry_after_past_the_limit(self):
        self.ration("take", "2001:db8::/64", "100/min", "--cost", "99")
        answers = [self.example("api_limit", REMOTE_ADDR=address).stdout
                   for address in ("2001:db8::1", "2001:db8::2", "192.0.2.7")]
        self.assertRegex(answers[0], r"(?s)^Status: 200 .*Remaining: 0\n")
        self.assertRegex(answers[1], r"^Status: 429 .*\nRetry-After: [1-9]\d*\n\n$")
        self.assertRegex(answers[2], r"(?s)^Status: 200 .*Remaining: 99\n")

    def test_the_api_answers_503_when_its_store_fails(self):
        done = self.example("api_limit", REMOTE_ADDR="192.0.2.7",
                            RATION_STORE=str(self.scratch / "no" / "where"))
        self.assertIn("Status: 503", done.stdout)

    def log_in(self, email, password):
        return self.example("login_lockout", email, input=password + "\n").stdout

    def test_ten_failures_lock_every_spelling_of_an_address_known_or_not(self):
        for email in "alice@example.com", "nobody@example.com":
            for spelling in [email, f" {email.upper()} "] * 5:
                self.assertEqual(self.log_in(spelling, "guess"), "wrong address or password\n")
            self.assertRegex(self.log_in(email, "correct horse"), "^too many attempts")

    def test_a_login_that_succeeds_clears_the_failures(self):
        self.ration("take", "login:alice@example.com", "10/15m renew", "--cost", "9")
        self.assertEqual(self.log_in("Alice@example.com", "correct horse"), "welcome\n")
        self.assertEqual(self.ration_json("peek", "login:alice@example.com", "10/15m")["used"], 0)

    def test_only_reports_that_are_built_are_charged(self):
        done = self.example("expensive_outcome", "alice", *"a a a b a c d".split())
        self.assertRegex(done.stdout, r"^built\n(from the cache\n){2}built\nfrom the cache\nbuilt\n"
                                      r"refused for \d+ s\n$")

    def test_a_job_runs_only_under_a_lease_and_releases_it(self):
        rule = "3 concurrent lease=1h"
        self.ration("take", "exports", rule, "--cost", "2")
        for _ in range(2):
            self.assertEqual(self.example("leased_job").stdout, "step 1\nstep 2\nstep 3\n")
        self.ration("take", "exports", rule)
        self.assertEqual(self.example("leased_job").stdout, "three exports are running already\n")

    def test_the_throttle_lets_two_a_second_through(self):
        started = time.monotonic()
        output = self.example("throttle").stdout
        seconds_begun = int(time.monotonic() - started) + 1
        outcome = r"(allowed|exceeded\nrequest \d+: (allowed after waiting|denied after timeout))"
        self.assertRegex(output, "^" + "".join(f"request {i}: {outcome}\n" for i in range(1, 11)))
        self.assertIn(output.count("allowed"), range(4, 2 * seconds_begun + 1))

    def test_the_demo_shows_five_of_twenty_passing(self):
        done = harness.run(harness.SOURCE / "examples" / "demo.sh", harness.RATION)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertRegex(done.stdout, r" 5 accepted\n +15 refused\n")
        self.assertEqual(len(re.findall(r"(?m)^job \d ran at [\d:.]+$", done.stdout)), 8)


if __name__ == "__main__":
    unittest.main()
