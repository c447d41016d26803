"""An operator's command acts on the store where its policy file is enforced, or fails."""
import shutil
from pathlib import Path

import harness
import machine
from machine import PROTECT_HOME, SMALL, give, in_home

VISITOR = "127.0.0.1"
SUDO = {"SUDO_UID": "1001"}


class Operator(machine.TestCase):
    def words(self, *command):
        return *command, f"--config={self.site}", "--policy=site"

    def block(self, user="root", *options, **more):
        self.ration(user, *self.words("block", VISITOR, "1h"), *options, **more)

    def assert_block_fails(self, words, user="root", **options):
        self.assert_fails(words, user, *self.words("block", VISITOR, "1h"), **options)

    def test_every_command_of_root_reaches_the_server(self):
        self.install_package()
        server = self.serve("www-data", SMALL)
        self.assertEqual(server.status("/auth/site"), 204)
        self.assertEqual(self.used("root", *self.words("peek", VISITOR)), 1)
        self.assertIn("ration-users/33", self.ration("root", "stats", "--config", self.site).stdout)
        self.block(env=SUDO)
        self.assertEqual(server.status("/auth/site"), 429)
        self.assertIn(VISITOR, self.ration("root", *self.words("blocks")).stdout)
        self.ration("root", *self.words("unblock", VISITOR))
        self.assertEqual(server.status("/auth/site"), 204)
        for command in "give-back", "clear":
            self.ration("root", *self.words(command, VISITOR))
        self.assertEqual(self.used("www-data", *self.words("peek", VISITOR)), 0)
        self.assertFalse(in_home("root").exists())

    def test_a_block_without_a_policy_file_says_whom_it_reaches(self):
        self.assertIn("add --config", self.ration("root", "block", "192.0.2.0/24", "1h").stderr)

    def test_a_file_that_was_saved_anew_or_is_named_by_a_link_is_the_same(self):
        server = self.serve("alice", SMALL)
        text = self.site.read_text()
        self.site.unlink()
        self.site.write_text(text)
        Path("/var/lib/link.ini").symlink_to(self.site)
        self.site = "var/lib/link.ini"
        self.block()
        self.assertEqual(server.status("/auth/site"), 429)

    def test_a_block_waits_for_a_server_that_is_stopped_and_has_no_disk(self):
        self.serve("alice", SMALL, sandbox=PROTECT_HOME).stop()
        self.block()
        self.assertEqual(self.serve("alice", SMALL, sandbox=PROTECT_HOME).status("/auth/site"), 429)

    def test_root_leaves_no_file_of_its_own_among_the_servers(self):
        self.serve("alice", SMALL).stop()
        for path in machine.SHARED_MEMORY.iterdir():
            if "uses" not in path.name:
                path.unlink()
        self.block()
        self.assertEqual({path.lstat().st_uid for path in machine.SHARED_MEMORY.iterdir()}, {1001})

    def test_another_user_is_told_whose_it_is(self):
        server = self.serve("alice", SMALL)
        self.assert_block_fails("user alice enforces it", "bob")
        self.block("alice")
        self.assertEqual(server.status("/auth/site"), 429)

    def test_root_is_told_when_two_users_enforce_it(self):
        self.serve("alice", SMALL)
        self.ration("bob", SMALL, *self.words("take", VISITOR))
        self.assert_block_fails("users alice and bob")

    def test_sudo_fails_until_a_program_has_used_the_file(self):
        self.assert_block_fails("no program has used it", env=SUDO)
        self.ration("root", SMALL, *self.words("take", VISITOR), env=SUDO)
        self.block(env=SUDO)

    def test_a_server_on_a_store_that_the_file_does_not_name_is_reported(self):
        store = f"{machine.HOMES}/alice/other?keys=100"
        for url in "memory:", store:
            server = self.serve("alice", f"--store={url}")
            for user, env in (("root", {}), ("alice", {}), ("root", {"RATION_STORE": "memory:"}),
                              ("root", {"RATION_STORE": "/var/lib/third?keys=100"})):
                self.assert_block_fails("name it with --store", user, env=env)
            server.stop()
        server = self.serve("alice", f"--store={store}")
        self.block(env={"RATION_STORE": store})
        self.assertEqual(server.status("/auth/site"), 429)
        self.block("root", "--store=memory:")

    def test_the_servers_fallback_is_the_one_that_root_sees(self):
        with self.site.open("a") as site:
            site.write("[store]\nurl = redis+unix:///var/lib/no.sock?on_failure=local\n")
        self.take("alice")
        self.assertEqual(self.serve("alice").status("/auth/site"), 204)
        self.assertEqual(self.used("root", *self.words("peek", VISITOR)), 1)

    def test_a_users_commands_share_their_default_store_with_the_policy_file(self):
        for user in "root", "alice", "bob":
            self.ration(user, SMALL, *self.words("take", VISITOR))
            self.assertEqual(self.used(user, *self.words("peek", VISITOR)), 1)
            self.block(user)
            self.assertIn(VISITOR, self.ration(user, "blocks").stdout)

    def test_a_server_of_another_policy_file_is_not_disturbed(self):
        server = self.serve("alice", SMALL)
        other = Path("/var/lib/other.ini")
        other.write_text(self.site.read_text())
        self.site = give(other, "root")
        self.take("root")
        self.block()
        self.assertEqual(server.status("/auth/site"), 204)


class RootForItsWorkers(machine.TestCase):
    def take_for(self, user, url, caller="root"):
        program = shutil.copy(harness.BUILD / "tests/default_store/take_for", "/var/lib")
        return harness.run(*machine.as_user(caller, program, str(machine.USERS[user]), url))

    def test_what_root_makes_is_theirs_wherever_it_lies(self):
        self.install_package()
        for user, path in (("www-data", ""), ("alice", machine.HOMES / "alice/named"),
                           ("www-data", "/var/lib/where-only-root-writes")):
            url = f"file:{path}?keys=1000&log_space=64K"
            self.assertEqual(self.take_for(user, url).stdout, "1\n")
            self.assertEqual(self.used(user, f"--store={url}", "take", "key", "100/h"), 2)
        self.assertFalse(in_home("root").exists())

    def test_only_root_may(self):
        self.assertIn("only root can", self.take_for("alice", "file:", caller="bob").stdout)


if __name__ == "__main__":
    machine.main()
