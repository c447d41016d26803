"""ration run."""
import signal
import time
import unittest

import harness


class Run(harness.TestCase):
    def test_the_command_gets_its_words_and_streams_and_gives_its_status(self):
        script = 'cat; printf "[%s]" "$@"; exit 42'
        done = self.ration("run", "k", "5/h", "--", "sh", "-c", script, "sh", "--json", "--", "a b",
                           "", input="in", status=42)
        self.assertEqual((done.stdout, done.stderr), ("in[--json][--][a b][]", ""))

    def test_it_becomes_the_command(self):
        with harness.Process(harness.RATION, "run", "k", "5/h", "--", "sh", "-c",
                             "echo $$; exec sleep 600") as process:
            process.wait_for_output(f"{process.popen.pid}\n")
            self.assertEqual(process.stop(), -signal.SIGTERM)

    def test_the_command_inherits_no_descriptor_and_no_signal_setting(self):
        probe = "sh", "-c", "ls /proc/$$/fd; exec grep '^Sig[BI]' /proc/self/status"
        self.assertEqual(self.ration("run", "k", "5/h", "--", *probe).stdout,
                         harness.run(*probe).stdout)

    def test_a_refused_command_does_not_run(self):
        self.ration("take", "k", "1/day")
        self.assert_fails("refused: 0 of 1 left", "run", "k", "1/day", "--wait", "1min", "--",
                          "echo", "ran", status=1)

    def test_the_wait_of_a_policy_is_the_longest_that_it_waits(self):
        self.write("p.ini", "[policy p]\nlimits = 1/day\nwait = 1s\n")
        line = "run", "k", "--config", "p.ini", "--policy", "p", "--", "echo"
        self.ration(*line)
        self.assert_fails("refused", *line, status=1)

    def test_parallel_jobs_all_run_and_share_one_budget(self):
        for rule, least_s in ("50/s bucket burst=1", 19 / 50), ("5/200ms", 3 * 0.2):
            started = time.monotonic()
            done = harness.run("xargs", "-n", "1", "-P", "20", harness.RATION, "run", "api", rule,
                               "--store", self.store, "--", "echo",
                               input=" ".join(map(str, range(20))))
            self.assertGreaterEqual(time.monotonic() - started, least_s)
            self.assertEqual(sorted(map(int, done.stdout.split())), list(range(20)))

    def test_a_command_that_cannot_start_has_the_statuses_of_a_shell(self):
        self.assert_fails("cannot run ./lost", "run", "k", "5/h", "--", "./lost", status=127)
        self.write("text", "")
        self.assert_fails("Permission denied", "run", "k", "5/h", "--", "./text", status=126)

    def test_a_key_may_start_with_a_dash(self):
        self.assertEqual(self.ration("run", "--", "-k", "1/h", "--", "echo", "hi").stdout, "hi\n")
        self.ration("peek", "--", "-k", "1/h", status=1)

    def test_without_a_command_nothing_is_charged(self):
        for tail in [], ["--"], ["echo", "hi"]:
            self.assert_fails("needs a command after --", "run", "k", "1/h", *tail)
        self.ration("peek", "k", "1/h")


if __name__ == "__main__":
    unittest.main()
