"""The units in deploy/, checked by systemd."""
import shlex
import unittest

from harness import RATION, run
from rig import Server, TestCase


class Systemd(TestCase):
    def setUp(self):
        super().setUp()
        config = self.write("ration.ini", self.shipped(
            "ration.ini", {"/run/ration": self.scratch, "8429": 0}))
        self.unit = self.write("ration.service", self.shipped(
            "ration.service", {"/usr/bin/ration": RATION, "/etc/ration/ration.ini": config}))

    def commands(self, setting):
        return [line.split("=", 1)[1] for line in self.unit.read_text().splitlines()
                if line.startswith(f"{setting}=")]

    def test_systemd_finds_no_fault_in_the_unit(self):
        done = run("systemd-analyze", "verify", self.unit)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("ration.service", done.stderr)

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
