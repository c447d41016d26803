"""ration run."""
import fcntl
import itertools
import os
import pty
import signal
import sys
import termios
import time
import unittest

import harness

LEASE = "1 concurrent lease=1h"


def ignore_some_signals():
    for number in signal.SIGHUP, signal.SIGCHLD:
        signal.signal(number, signal.SIG_IGN)


def heed_every_signal():
    """The tests themselves may have been started in the background, or under nohup."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)


class RunCase(harness.TestCase):
    def start(self, *arguments, preexec_fn=heed_every_signal):
        return self.enterContext(harness.Process(harness.RATION, "--store", self.store, *arguments,
                                                 cwd=self.scratch, preexec_fn=preexec_fn))

    def used(self, rule):
        return self.ration_json("peek", "k", rule, status=None)["used"]


class Run(RunCase):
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
        probes = ("ls", "/proc/self/fd"), ("grep", "^Sig[BI]", "/proc/self/status")
        for rule in "5/h", LEASE:
            for probe, before in itertools.product(probes, (None, ignore_some_signals)):
                done = self.ration("run", "k", rule, "--", *probe, preexec_fn=before)
                self.assertEqual(done.stdout, harness.run(*probe, preexec_fn=before).stdout)

    def test_a_refused_command_does_not_run(self):
        self.ration("take", "k", "1/day")
        self.assert_fails("refused: 0 of 1 left", "run", "k", "1/day", "--wait", "1min", "--",
                          "echo", "ran", status=1)
        done = self.ration("run", "k", "1/day", "--wait", "0", "--quiet", "--", "echo", status=1)
        self.assertEqual((done.stdout, done.stderr), ("", ""))

    def test_a_signal_that_ends_a_wait_gives_the_booking_back(self):
        endings = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        for rule in "1/h sliding", "1/h bucket":
            self.ration("take", "k", rule)
            waiters = []
            for line in ("run", "--", "echo"), ("take", "--wait", "1d"), ("run", "--", "echo"):
                waiters.append(self.start(line[0], "k", rule, *line[1:]))
                harness.wait_until(lambda: self.used(rule) == 1 + len(waiters))
            for waiter, number in zip(waiters, endings):
                waiter.popen.send_signal(number)
                self.assertEqual((waiter.popen.wait(harness.DEADLINE_S), waiter.output()),
                                 (-number, ""))
            self.assertEqual(self.used(rule), 1)

    def test_a_signal_that_is_ignored_does_not_end_a_wait(self):
        self.ration("take", "k", "1/h sliding")
        waiter = self.start("run", "k", "1/h sliding", "--", "echo", preexec_fn=ignore_some_signals)
        harness.wait_until(lambda: self.used("1/h sliding") == 2)
        waiter.popen.send_signal(signal.SIGHUP)
        self.assertEqual(waiter.stop(), -signal.SIGTERM)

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


class UnderALease(RunCase):
    def test_the_lease_is_held_while_the_command_runs_and_then_released_alone(self):
        line = "k", LEASE, "5/d"
        done = self.ration("run", *line, "--", "sh", "-c", '"$@" --quiet; echo $?; cat; exit 42',
                           "sh", harness.RATION, "peek", *line, input="in", status=42)
        self.assertEqual((done.stdout, done.stderr), ("1\nin", ""))
        self.assertEqual([each["used"] for each in self.ration_json("peek", *line)["limits"]],
                         [0, 1])

    def test_a_command_that_cannot_start_releases_its_lease(self):
        self.assert_fails("cannot run ./lost", "run", "k", LEASE, "--", "./lost", status=127)
        self.assertEqual(self.used(LEASE), 0)

    def test_signals_reach_the_command_and_its_end_is_passed_on(self):
        script = 'trap "echo usr1" USR1; echo ready; while :; do sleep 0.02; done'
        job = self.start("run", "k", LEASE, "--", "sh", "-c", script)
        job.wait_for_output("ready")
        job.popen.send_signal(signal.SIGUSR1)
        job.wait_for_output("usr1")
        self.assertEqual(self.used(LEASE), 1)
        self.assertEqual(job.stop(), -signal.SIGTERM)
        self.assertEqual(self.used(LEASE), 0)

    def test_ctrl_c_reaches_the_command_once(self):
        # A second SIGINT would be passed on before the SIGUSR1, which ends the count.
        script = """if True:
            import signal
            wanted = {signal.SIGINT, signal.SIGUSR1}
            signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
            print("ready", flush=True)
            while signal.sigwait(wanted) == signal.SIGINT:
                print("interrupted", flush=True)
            """
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)

        def on_the_terminal():
            heed_every_signal()
            os.setsid()
            fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)

        job = self.start("run", "k", LEASE, "--", sys.executable, "-c", script,
                         preexec_fn=on_the_terminal)
        job.wait_for_output("ready")
        # Stopped, so that the command has taken its own before ration could add another.
        job.popen.send_signal(signal.SIGSTOP)
        os.write(keyboard, b"\x03")
        job.wait_for_output("interrupted")
        job.popen.send_signal(signal.SIGUSR1)
        job.popen.send_signal(signal.SIGCONT)
        self.assertEqual(job.popen.wait(harness.DEADLINE_S), 0)
        self.assertEqual(job.output(), "ready\ninterrupted\n")

    def test_a_lost_lease_is_reported_once_and_the_command_runs_on(self):
        script = "echo ready; until [ -e done ]; do sleep 0.02; done; sleep 0.2; exit 7"
        job = self.start("run", "k", "1 concurrent lease=200ms", "--", "sh", "-c", script)
        job.wait_for_output("ready")
        self.ration("clear", "k")
        job.wait_for_output("ration: the lease was lost")
        self.write("done", "")
        self.assertEqual(job.popen.wait(harness.DEADLINE_S), 7)
        self.assertEqual(job.output().count("lost"), 1)

    def test_when_ration_is_killed_its_command_ends_and_its_lease_lapses(self):
        rule = "1 concurrent lease=500ms"
        job = self.start("run", "k", rule, "--", "flock", "--no-fork", "lock", "sh", "-c",
                         "echo ready; exec sleep 600")
        job.wait_for_output("ready")
        job.popen.kill()
        self.ration("run", "k", rule, "--", "flock", "lock", "true")

    def test_nine_jobs_that_outlast_their_lease_never_run_more_than_three_at_once(self):
        script = "echo 1 >> changes; sleep 2.2; echo -1 >> changes"
        jobs = [self.start("run", "k", "3", "concurrent", "lease=2s", "--", "sh", "-c", script)
                for _ in range(9)]
        for job in jobs:
            self.assertEqual((job.popen.wait(harness.DEADLINE_S), job.output()), (0, ""))
        changes = [int(word) for word in (self.scratch / "changes").read_text().split()]
        self.assertEqual((len(changes), max(itertools.accumulate(changes))), (18, 3))


if __name__ == "__main__":
    unittest.main()
