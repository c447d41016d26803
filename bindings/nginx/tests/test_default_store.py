"""The whole set-up as the manual has it: no [store], and nginx as a daemon whose workers are
www-data, on a machine of the test's own."""
import os
import signal
from pathlib import Path

import harness
import site_rig
from default_store import machine
from serve import rig


class DefaultStore(machine.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.install_package()
        self.site.write_text(site_rig.policy("2/h"))
        self.port = harness.free_port()
        self.prefix = Path("/var/lib/ration-nginx")
        self.prefix.mkdir()
        main = site_rig.MAIN.format(module=site_rig.MODULE, workers=2, http=f"""
            ration_policies {self.site};
            server {{ listen 127.0.0.1:{self.port}; return 200; }}""")
        (self.prefix / "nginx.conf").write_text(
            main.replace("daemon off", "user www-data").replace("stderr", "error.log"))
        self.addCleanup(self.stop)

    def nginx(self, *options: str) -> None:
        done = harness.run(site_rig.gateways.NGINX, "-e", "error.log", "-p", self.prefix,
                           "-c", "nginx.conf", *options)
        self.assertEqual(done.returncode, 0, done.stderr)

    def master(self) -> int:
        file = self.prefix / "nginx.pid"
        return int(file.read_text() or 0) if file.exists() else 0

    def start(self) -> None:
        self.nginx()
        harness.wait_until(self.master, "nginx to start")

    def stop(self) -> None:
        if self.master():
            os.kill(self.master(), signal.SIGTERM)
            harness.wait_until(lambda: not (self.prefix / "nginx.pid").exists(), "nginx to stop")

    def visit(self, source: str = "127.0.0.1") -> int:
        return rig.ask(self.port, "GET", "/", source=source).status

    def test_the_workers_user_and_root_share_the_counts_and_they_outlast_a_reboot(self) -> None:
        self.nginx("-t")
        self.assertEqual(list(Path("/var/lib/ration-users").iterdir()), [])
        self.start()
        self.assertEqual(self.visit(), 200)
        self.assertEqual(self.used("www-data", "take", "127.0.0.1", *self.policy), 2)
        self.assertEqual(self.visit(), 429)

        self.ration("root", "block", "127.0.1.0/24", "1h", f"--config={self.site}")
        harness.wait_until(lambda: self.visit("127.0.1.1") == 429, "the block")
        self.assertEqual(self.visit("127.0.1.2"), 429)

        self.stop()
        self.reboot()
        self.start()
        self.assertEqual([self.visit(f"127.0.{source}") for source in ("0.1", "1.3", "0.2")],
                         [429, 429, 200])


if __name__ == "__main__":
    machine.main()
