"""The units in deploy/, checked by systemd."""
import shlex
import unittest

from harness import RATION, run
from rig import Server, TestCase


class Systemd(TestCase):
    def setUp(self):
        super().setUp()
        config = self.write("ration.ini", self.shipped(
            "ration.ini", {"/var/lib/ration": self.scratch, "8429": 0,
                           "/var/log/nginx": self.scratch}))
        self.unit = self.write("ration.service", self.shipped(
            "ration.service", {"/usr/bin/ration": RATION, "/etc/ration/ration.ini": config}))

    def commands(self, setting):
        return [line.split("=", 1)[1] for line in self.unit.read_text().splitlines()
                if line.startswith(f"{setting}=")]

    def test_systemd_finds_no_fault_in_the_units(self):
        socket = self.write("ration.socket", self.shipped("ration.socket", {"8429": 8429}))
        done = run("systemd-analyze", "verify", self.unit, socket)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotRegex(done.stderr, r"ration\.(service|socket)")

    def test_the_server_is_restarted_even_if_a_signal_ended_it(self):
        self.assertEqual(self.commands("Restart"), ["always"])

    def test_the_units_commands_start_and_reload_the_server(self):
        start, = self.commands("ExecStart")
        server = self.adopt(Server(*shlex.split(start)))
        for name in "site", "api", "login":
            self.assertEqual(server.get(f"/auth/{name}").status, 204)
        for reload in self.commands("ExecReload"):
            run(*shlex.split(reload.replace("$MAINPID", str(server.popen.pid))), check=True)
        server.wait_for_output("reloaded")


if __name__ == "__main__":
    unittest.main()
