"""The files in deploy/, run by Debian's nginx and Caddy and checked by systemd."""
import shlex
import shutil
import unittest

from gateway import FieldsTests, GatewayTests
from harness import RATION, SOURCE, run
from rig import Server, TestCase


class Nginx(GatewayTests, FieldsTests, TestCase):
    def command(self):
        self.write("www/static/docs/index.html", "the index")
        self.write("site.conf", self.shipped("nginx.conf", {
            **self.backends, "8080": f"127.0.0.1:{self.port}",
            "/var/www/html": self.scratch / "www"}))
        return [shutil.which("nginx") or "/usr/sbin/nginx", "-e", "stderr", "-p", self.scratch,
                "-c", shutil.copy(SOURCE / "tests/serve/nginx-main.conf", self.scratch)]

    def test_an_internal_redirect_is_not_charged_again(self):
        answer = self.visit("/static/docs/")
        self.assertEqual((answer.body, answer.headers.get_all("RateLimit")),
                         (b"the index", ['"site";r=99;t=60']))
        self.assertEqual(self.used(), 1)
        self.assertEqual(self.gateway.output(), "")

    def test_its_own_403_stays_403(self):
        answer = self.visit("/static/")  # a directory without an index
        self.assertEqual((answer.status, self.used()), (403, 1))
        self.assertNotIn("Retry-After", answer.headers)

    def test_one_connection_to_ration_serves_accepted_and_refused_requests(self):
        self.leave(1)
        self.assertEqual([self.visit().status for _ in range(2)], [200, 429])
        self.server.wait_for_metric("ration_connections", 2)  # and the one that asks


class Caddy(GatewayTests, FieldsTests, TestCase):
    def command(self):
        site = self.write("site", self.shipped("Caddyfile", {**self.backends,
                                                             "8080": self.port}))
        main = f"{{\nadmin off\ndefault_bind 127.0.0.1\n}}\nimport {site}\n"
        return ["caddy", "run", "--adapter", "caddyfile", "--config", self.write("main", main)]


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
