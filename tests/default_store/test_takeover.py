"""What lay in /dev/shm, or in the old unit's /run/ration, comes along to the disk."""
import fcntl
import itertools
import json
import re
import shlex
import shutil
import signal
from pathlib import Path

import harness
import machine
from machine import COMMAND, HOMES, SMALL, as_user, give, in_home, in_memory

TAKE = "take", "key", "100/h"


class FromSharedMemory(machine.TestCase):
    def start_in_memory(self):
        self.reboot()
        shutil.rmtree(HOMES / "alice/.local", ignore_errors=True)
        self.take("alice", sandbox=machine.PROTECT_HOME)

    def assert_moved(self):
        self.assertEqual(list(in_home("alice").parent.iterdir()), [in_home("alice")])
        self.assertEqual(in_memory("alice").readlink(), in_home("alice"))

    def place_recording(self, version):
        recording = harness.SOURCE / "tests/formats" / version / "store"
        return give(shutil.copyfile(recording, in_memory("alice")), "alice")

    def test_a_file_of_each_earlier_format_keeps_its_counts(self):
        for version in "v1", "v2":
            with self.subTest(version):
                self.reboot()
                shutil.rmtree(HOMES / "alice/.local", ignore_errors=True)
                self.place_recording(version)
                self.assertEqual(self.used("alice", "take", "fixed", "9/h"), 7)
                self.assert_moved()
                self.reboot()
                self.assertEqual(self.used("alice", "take", "log", "9/h sliding"), 7)

    def test_a_file_that_an_earlier_release_has_open_stays_as_it_is(self):
        path = self.place_recording("v2")
        with path.open("rb") as held:
            content = held.read()
            fcntl.lockf(held, fcntl.LOCK_SH, 1, 1)  # as that release marks it
            self.assert_fails("restart", "alice", *TAKE)
        self.assertFalse(path.is_symlink())
        self.assertEqual(len(path.read_bytes()), len(content))
        self.take("alice")
        self.assert_moved()

    def test_a_peek_sees_it_under_a_long_rule(self):
        self.ration("alice", f"--store={in_memory('alice')}?keys=100", "take", "key", "9/30d")
        self.assertEqual(self.used("alice", "peek", "key", "9/30d"), 1)

    def test_a_kill_at_any_step_loses_nothing(self):
        for call in "mkdir", "fallocate", "sendfile", "fsync", "rename", "symlink", "fcntl":
            for nth in itertools.count(1):
                self.start_in_memory()
                done = harness.run(*as_user(
                    "alice", "strace", "-o/dev/null", f"--inject=/^{call}:signal=KILL:when={nth}",
                    COMMAND, "peek", *TAKE[1:]), cwd="/")
                if done.returncode == 0:
                    break
                self.assertEqual(done.returncode, -signal.SIGKILL, done.stderr)
                self.assertEqual(self.take("alice"), 2, (call, nth))
                self.assert_moved()
            self.assertGreater(nth, 1, call)

    def test_hits_between_a_killed_move_and_the_next_are_kept(self):
        self.start_in_memory()
        harness.run(*as_user("alice", "strace", "-o/dev/null", "--inject=/^symlink:signal=KILL",
                             COMMAND, *TAKE), cwd="/")
        self.assertEqual(self.take("alice", sandbox=machine.PROTECT_HOME), 2)
        self.assertEqual(self.take("alice"), 3)

    def test_a_full_disk_leaves_it_where_it_is(self):
        self.start_in_memory()
        done = harness.run(*as_user("alice", "prlimit", "--fsize=4096", COMMAND, "--json", *TAKE))
        self.assertEqual(json.loads(done.stdout)["used"], 2)
        self.assertEqual(list(in_home("alice").parent.iterdir()), [])
        self.assertEqual(self.take("alice"), 3)

    def test_first_openers_that_race_count_together(self):
        self.start_in_memory()
        racers = [self.enterContext(harness.Process(*as_user("alice", COMMAND, SMALL, *TAKE)))
                  for _ in range(12)]
        self.assertEqual([racer.popen.wait() for racer in racers], [0] * 12)
        self.assert_moved()
        self.assertEqual(self.take("alice"), 14)


class FromTheOldUnit(machine.TestCase):
    OLD, NEW = Path("/run/ration/store"), Path("/var/lib/ration/store")

    def setUp(self):
        super().setUp()
        self.unit = (harness.SOURCE / "deploy/ration.service").read_text().replace("\\\n", " ")
        self.mount("-t", "tmpfs", "none", "/run")
        for setting, parent in ("RuntimeDirectory", "/run"), ("StateDirectory", "/var/lib"):
            Path(parent, self.setting(setting)).mkdir()
            give(Path(parent, self.setting(setting)), "ration")

    def setting(self, name):
        return re.search(f"(?m)^{name}=(.*)", self.unit)[1]

    def start(self):
        harness.run(*as_user("ration", *shlex.split(self.setting("ExecStartPre"))), check=True)

    def take_from(self, path):
        return self.used("ration", f"--store={path}?keys=100&log_space=4K", *TAKE)

    def test_the_shipped_policy_file_names_the_state_directory(self):
        self.assertIn(f"\nurl = file:{self.NEW}\n",
                      (harness.SOURCE / "deploy/ration.ini").read_text())
        self.start()
        self.assertEqual(self.take_from(self.NEW), 1)

    def test_its_counts_last_under_the_old_policy_file_and_the_new(self):
        self.take_from(self.OLD)
        self.start()
        self.assertEqual([self.take_from(self.NEW), self.take_from(self.OLD)], [2, 3])
        self.start()
        self.OLD.unlink()  # a reboot
        self.start()
        self.assertEqual([self.take_from(self.NEW), self.take_from(self.OLD)], [4, 5])

    def test_two_different_stores_are_both_left_alone(self):
        for path in self.OLD, self.NEW, self.NEW:
            self.take_from(path)
        self.start()
        self.assertEqual([self.take_from(self.OLD), self.take_from(self.NEW)], [2, 3])

    def test_the_unit_runs_only_the_shell_and_the_command(self):
        self.assertEqual(set(re.findall(r"(?m)^Exec\w+=(\S+)", self.unit)),
                         {"/bin/sh", "/usr/bin/ration"})


if __name__ == "__main__":
    machine.main()
