"""A machine with users of its own, in a mount namespace: the real homes, /var/lib and /dev/shm are
out of reach. Its programs run with no $RATION_STORE."""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import urllib.error
import urllib.request
from pathlib import Path

import harness

USERS = {"root": 0, "www-data": 33, "ration": 900, "alice": 1001, "bob": 1002}
HOMES = Path("/var/lib/homes")
COMMAND = "/var/lib/ration-command"
SHARED_MEMORY = Path("/dev/shm")
SMALL = "--store=file:?keys=1000&log_space=64K"

# Sandboxes, as the mounts that make them
PROTECT_HOME = f"mount -t tmpfs -o ro,mode=000 none {HOMES}"
READ_ONLY = "mount -o remount,bind,ro /var/lib"


def in_home(user):
    return HOMES / user / ".local/state/ration/default"


def in_memory(user):
    return SHARED_MEMORY / f"ration-{USERS[user]}"


def as_user(user, *command, sandbox=None):
    words = ["setpriv", f"--reuid={USERS[user]}", f"--regid={USERS[user]}", "--clear-groups",
             *command]
    if sandbox is not None:
        words = ["unshare", "--mount", "sh", "-ec", f'{sandbox}; exec "$@"', "sh", *words]
    return words


def give(path, user):
    os.chown(path, USERS[user], USERS[user], follow_symlinks=False)
    return path


class Server(harness.Process):
    def status(self, path):
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    self.url + path, timeout=harness.DEADLINE_S) as answer:
                return answer.status
        except urllib.error.HTTPError as refusal:
            with refusal:
                return refusal.code


class TestCase(unittest.TestCase):
    def setUp(self):
        self.assertIn("IN_OWN_MACHINE", os.environ, "run the tests through machine.main()")
        # In the build directory, since /tmp may be no disk.
        disk = Path(self.enterContext(tempfile.TemporaryDirectory(dir=harness.BUILD)))
        disk.chmod(0o755)
        (disk / "passwd").write_text("".join(
            f"{name}:x:{uid}:{uid}::{HOMES / name}:/bin/sh\n" for name, uid in USERS.items()))
        shutil.copy(harness.RATION, disk / Path(COMMAND).name)
        self.mount("--bind", disk / "passwd", "/etc/passwd")
        self.mount("--bind", disk, "/var/lib")
        self.mount("-t", "tmpfs", "none", SHARED_MEMORY)
        (HOMES / "www-data").mkdir(parents=True)  # It is root's, like /var/www.
        for user in "root", "alice", "bob":
            self.make_home(user)
        self.site = Path("/var/lib/site.ini")
        self.site.write_text("[server]\nlisten = 127.0.0.1:0\nworkers = 1\n"
                             "[policy site]\nlimits = 100/h\n")
        self.policy = f"--config={self.site}", "--policy=site"

    def mount(self, *words):
        subprocess.run(["mount", *words], check=True)
        self.addCleanup(subprocess.run, ["umount", "--lazy", words[-1]], check=True)

    def make_home(self, user):
        (HOMES / user).mkdir(0o700)
        give(HOMES / user, user)

    def install_package(self):
        harness.run("sh", "-c", 'ldconfig() { :; }; . "$0"', harness.SOURCE / "packaging/postinst",
                    "configure", check=True)

    def reboot(self):
        for path in SHARED_MEMORY.iterdir():
            path.unlink()

    def ration(self, user, *arguments, status=0, sandbox=None, env=None):
        done = harness.run(*as_user(user, COMMAND, *arguments, sandbox=sandbox), env=env, cwd="/")
        self.assertEqual(done.returncode, status, f"{arguments}: {done.stdout}{done.stderr}")
        return done

    def used(self, user, *arguments, **options):
        return json.loads(self.ration(user, "--json", *arguments, **options).stdout)["used"]

    def take(self, user, rule="100/h", **options):
        """Returns how much is used."""
        return self.used(user, SMALL, "take", "key", rule, **options)

    def assert_fails(self, words, user, *arguments, status=3, **options):
        done = self.ration(user, *arguments, status=status, **options)
        self.assertEqual(done.stdout, "")
        self.assertIn(str(words), done.stderr)

    def serve(self, user, *options, sandbox=None):
        server = self.enterContext(Server(
            *as_user(user, COMMAND, "serve", "--config", self.site, *options, sandbox=sandbox),
            cwd="/"))
        server.url = server.wait_until(
            lambda: re.search(r"listening on (http://\S+)\n", server.output()), "it listened")[1]
        return server


def main():
    if "IN_OWN_MACHINE" not in os.environ:
        users = [] if os.geteuid() == 0 else ["--map-root-user", "--map-auto"]
        os.execvpe("unshare", ["unshare", "--mount", *users, sys.executable, *sys.argv],
                   {**os.environ, "IN_OWN_MACHINE": "yes"})
    for name in "RATION_STORE", "SUDO_UID":
        os.environ.pop(name, None)
    os.umask(0o022)
    unittest.main()
