"""Where the default store lies, and that a user's processes agree on it or fail."""
import json
import shutil
from pathlib import Path

import machine
from machine import HOMES, PROTECT_HOME, READ_ONLY, SMALL, give, in_home, in_memory

MONTHLY = "100/month calendar"
TAKE = SMALL, "take", "key", "100/h"


class OnDisk(machine.TestCase):
    def test_a_monthly_quota_and_a_ban_outlive_a_reboot(self):
        self.take("alice", MONTHLY)
        self.ration("alice", "block", "mallory", "30d", *self.policy)
        self.reboot()
        self.assertEqual(self.take("alice", MONTHLY), 2)
        self.ration("alice", "take", "mallory", *self.policy, status=1)
        self.assertEqual((in_home("alice").stat().st_mode, in_home("alice").parent.stat().st_mode),
                         (0o100600, 0o40700))

    def test_the_place_depends_on_the_user_and_not_on_the_environment(self):
        self.take("alice")
        self.reboot()
        elsewhere = {"HOME": str(HOMES / "bob"), "XDG_STATE_HOME": "/tmp", "USER": "bob"}
        self.assertEqual(self.take("alice", env=elsewhere), 2)
        self.assertEqual([self.take("bob"), self.take("root")], [1, 1])

    def test_the_package_gives_a_place_to_a_user_who_cannot_write_to_their_home(self):
        self.install_package()
        self.take("www-data", MONTHLY)
        self.reboot()
        self.assertEqual(self.take("www-data", MONTHLY), 2)

    def test_with_the_package_a_service_without_homes_shares_with_a_shell(self):
        self.install_package()
        self.take("alice", MONTHLY)
        self.reboot()
        self.assertEqual(self.take("alice", MONTHLY, sandbox=PROTECT_HOME), 2)

    def test_a_store_in_the_home_stays_in_use_when_the_package_comes(self):
        self.take("alice")
        self.install_package()
        self.reboot()
        self.assertEqual(self.take("alice"), 2)

    def test_the_service_keeps_it_in_its_state_directory(self):
        self.install_package()
        state = Path("/var/lib/ration")
        state.mkdir()
        give(state, "ration")
        self.take("ration", MONTHLY, sandbox=f"mount --bind {state} {state}; {READ_ONLY}")
        self.assertEqual([path.name for path in state.iterdir()], ["default"])

    def test_a_look_makes_no_store_and_a_bad_option_makes_nothing(self):
        self.assert_fails("there is no option", "alice", "--store=file:?key=1", *TAKE[1:], status=2)
        self.assertEqual(list(machine.SHARED_MEMORY.iterdir()), [])
        self.assertEqual(self.used("alice", "peek", "key", MONTHLY), 0)
        self.assert_fails("no default store yet", "alice", "stats")
        self.assertEqual(list((HOMES / "alice").iterdir()), [])

    def test_removing_it_starts_afresh(self):
        self.take("alice")
        shutil.rmtree(HOMES / "alice/.local")
        self.assertEqual(self.take("alice"), 1)

    def test_the_old_path_leads_to_it(self):
        self.take("alice")
        self.assertEqual(self.used("alice", f"--store={in_memory('alice')}", *TAKE[1:]), 2)


class WithoutADisk(machine.TestCase):
    def places(self):
        """Yields a user and a sandbox for each way of having no lasting place."""
        in_tmpfs = f"mount -t tmpfs -o uid={machine.USERS['alice']} none {HOMES}/alice"
        for place in (("alice", READ_ONLY), ("alice", PROTECT_HOME), ("alice", in_tmpfs),
                      ("www-data", None), ("ration", None)):
            self.reboot()
            yield place

    def test_short_limits_work(self):
        for user, sandbox in self.places():
            self.assertEqual([self.take(user, "5/day", sandbox=sandbox) for _ in "12"], [1, 2])
            self.assertFalse(in_memory(user).is_symlink())

    def test_a_rule_or_block_of_more_than_a_day_says_how_to_name_a_store(self):
        with self.site.open("a") as site:
            site.write("[policy login]\nlimits = 1/min\npenalty = 1h, 2d\n")
        for user, sandbox in self.places():
            for command in (["take", "key", MONTHLY], ["take", "key", "1/25h sliding"],
                            ["take", "key", "1/s", "5/week"],
                            ["block", "key", "25h", *self.policy],
                            ["take", "key", f"--config={self.site}", "--policy=login"]):
                self.assert_fails("RATION_STORE", user, SMALL, *command, status=2, sandbox=sandbox)
            self.ration(user, "block", "key", "1d", *self.policy, sandbox=sandbox)

    def test_a_long_rule_fails_on_a_key_that_is_known_too(self):
        self.ration("www-data", f"--store={in_memory('www-data')}?keys=100", "take", "key", "9/2d")
        self.assert_fails("RATION_STORE", "www-data", "take", "key", "9/2d", status=2)

    def test_a_store_that_the_user_names_takes_any_rule(self):
        self.ration("www-data", "--store=/dev/shm/mine?keys=100", "take", "key", MONTHLY)

    def test_a_fallback_there_does_not_stop_a_long_rule(self):
        down = "--store=redis+unix:///var/lib/no.sock?on_failure=local"
        self.assertEqual(self.used("www-data", down, "take", "key", MONTHLY), 1)


class NeverTwoInSilence(machine.TestCase):
    def test_a_process_that_cannot_use_the_store_fails(self):
        self.take("alice")
        for sandbox in PROTECT_HOME, READ_ONLY:
            self.assert_fails(in_home("alice"), "alice", *TAKE, sandbox=sandbox)
        self.assertEqual(self.take("alice"), 2)

    def test_a_read_only_store_is_not_passed_over_after_a_reboot(self):
        self.take("alice")
        self.reboot()
        self.assert_fails(in_home("alice"), "alice", *TAKE, sandbox=READ_ONLY)

    def test_a_shell_joins_a_service_that_has_no_disk(self):
        server = self.serve("alice", SMALL, sandbox=PROTECT_HOME)
        self.ration("alice", "block", "127.0.0.1", "1h", *self.policy)
        self.assertEqual(server.status("/auth/site"), 429)
        self.assertFalse(in_home("alice").exists())

    def test_a_home_that_appears_later_takes_the_counts_over(self):
        self.take("ration")
        self.make_home("ration")
        self.take("ration")
        self.reboot()
        self.assertEqual(self.take("ration"), 3)

    def test_a_second_store_made_after_a_reboot_is_reported_and_neither_is_lost(self):
        self.take("alice")
        self.take("alice")
        self.reboot()
        self.take("alice", sandbox=PROTECT_HOME)
        self.assert_fails(f"{in_memory('alice')} and {in_home('alice')}", "alice", *TAKE)
        in_memory("alice").unlink()
        self.assertEqual(self.take("alice"), 3)

    def test_two_stores_on_disk_are_reported(self):
        self.take("alice")
        self.install_package()
        self.reboot()
        self.take("alice", sandbox=PROTECT_HOME)
        self.assert_fails("two default stores", "alice", *TAKE)

    def test_another_file_at_the_same_path_is_reported_while_the_first_is_in_use(self):
        server = self.serve("alice", SMALL)
        (HOMES / "alice").rename(HOMES / "hidden")
        self.make_home("alice")
        self.assert_fails("another process of this user", "alice", *TAKE)
        server.stop()
        self.assertEqual(self.take("alice"), 1)

    def test_first_openers_with_and_without_a_disk_agree_or_fail(self):
        for _ in range(3):
            self.reboot()
            shutil.rmtree(HOMES / "alice/.local", ignore_errors=True)
            racers = [self.enterContext(machine.Server(*machine.as_user(
                "alice", machine.COMMAND, "--json", *TAKE, sandbox=sandbox)))
                for sandbox in [PROTECT_HOME, "true"] * 4]
            used = sorted(json.loads(racer.output())["used"] for racer in racers
                          if racer.popen.wait() == 0)
            self.assertGreaterEqual(len(used), 4)
            self.assertEqual(used, list(range(1, len(used) + 1)))


class OtherUsers(machine.TestCase):
    def test_their_file_or_link_in_shared_memory_is_never_used(self):
        self.take("bob")
        for plant in (lambda path: shutil.copy(in_home("bob"), path).chmod(0o666),
                      lambda path: path.symlink_to(in_home("bob"))):
            self.reboot()
            for user in "root", "www-data":
                plant(in_memory(user))
                give(in_memory(user), "bob")
            self.assertEqual(self.take("root"), 1)
            in_home("root").unlink()
            self.assert_fails("not a file of this user's", "www-data", *TAKE)

    def test_their_lock_file_holds_up_nobody_who_has_a_disk(self):
        for user in "alice", "www-data":
            lock = Path(f"{in_memory(user)}.lock")
            lock.touch()
            give(lock, "bob").chmod(0o666)
        self.assertEqual([self.take("alice") for _ in "12"], [1, 2])
        self.assert_fails("ration-33.lock", "www-data", *TAKE)

    def test_their_directory_or_link_in_the_packages_directory_is_passed_over(self):
        self.install_package()
        users = Path("/var/lib/ration-users")
        (users / "1001").mkdir()
        give(users / "1001", "bob").chmod(0o777)
        (users / "0").symlink_to(HOMES)
        give(users / "0", "bob")
        for user in "alice", "root":
            self.take(user)
            self.assertTrue(in_home(user).exists())


if __name__ == "__main__":
    machine.main()
