"""Debian's nginx with the module: a master and its workers, before the gateways' application."""
import os
import re
import signal
import unittest
from contextlib import ExitStack
from pathlib import Path

import gateways
import harness
from harness import BUILD, SOURCE
from serve import rig

MODULE = BUILD / "ngx_http_ration_module.so"
MAIN = """
load_module {module};
daemon off;
pid nginx.pid;
error_log stderr warn;
worker_processes {workers};
events {{}}
http {{
    log_format ration '$status $ration_status $ration_policy $ration_remaining';
    access_log access.log ration;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    {http}
}}
"""
SITE = """
    ration_policies ../site.ini;
    server {{
        listen 127.0.0.1:{port} reuseport;
        root {root};
        {additions}
        location ^~ /static/ {{ try_files $uri $uri/ =404; }}
        location / {{ proxy_pass http://127.0.0.1:3000; }}
    }}
"""
BALANCER = f"set_real_ip_from {gateways.BALANCER}; real_ip_header X-Forwarded-For;"
# So that `ration serve` can look at the same counts, without a way to apply these policies itself.
OF_REQUESTS = r"(?m)^(match|match_header|skip|refund|count|access_log) =.*$"

servers = ExitStack()
unittest.addModuleCleanup(servers.close)


def policy(limits: str, *settings: str, name: str = "site", match: str = "/*") -> str:
    return "\n".join([f"[policy {name}]", f"match = {match}", f"limits = {limits}", *settings, ""])


class Site(gateways.Site):
    """`server` is a `ration serve` on the same store. As root, the workers become nobody."""
    file = "module"
    workers = 2
    wrapper: tuple[str, ...] = ()

    def setUp(self) -> None:
        super().setUp()
        self.scratch.chmod(0o755)

    def configure(self, http: str, module: Path = MODULE) -> list:
        main = self.write("nginx/nginx.conf",
                          MAIN.format(module=module, workers=self.workers, http=http))
        return [gateways.NGINX, "-e", "stderr", "-p", main.parent, "-c", main]

    def write_policies(self, policies: str) -> None:
        self.config = self.write("site.ini", f"[store]\nurl = {self.store}\n{policies}")

    def open_site(self, policies: str = "", store: str = "", advice: tuple = (),
                  additions: str = "", http: str = "") -> None:
        self.open_application()
        self.store = store or self.store
        shipped = (SOURCE / "deploy/ration.ini").read_text()
        policies = policies or shipped[shipped.index("[policy"):]
        self.write_policies(policies)
        self.port = harness.free_port()
        site = SITE.format(port=self.port, root=self.scratch / "www",
                           additions=additions + (BALANCER if advice else ""))
        self.nginx_command = self.configure(
            (site + http).replace(":3000;", f":{self.application.server_port};"))
        self.start_nginx()
        self.server = self.serve(re.sub(OF_REQUESTS, "", policies), self.store)
        self.config = self.scratch / "site.ini"

    def start_nginx(self) -> None:
        self.gateway = self.start([*self.wrapper, *self.nginx_command], self.port)
        self.addCleanup(self.assert_no_crash, self.gateway)
        self.gateway.wait_until(lambda: len(self.worker_ids()) == self.workers, "it had workers")

    def assert_no_crash(self, nginx: harness.Process) -> None:
        self.assertEqual(nginx.stop(), 0, nginx.output())
        self.assertNotRegex(nginx.output(), r"\[(alert|crit)\](?!.*exited on signal 9)")

    def worker_ids(self) -> set[int]:
        master = self.gateway.popen.pid
        return set(map(int, Path(f"/proc/{master}/task/{master}/children").read_text().split()))

    def replace_workers(self, kill: bool = False) -> None:
        """By a reload, or by kill -9. Returns once the old ones have gone."""
        old = self.worker_ids()
        for process in old if kill else [self.gateway.popen.pid]:
            os.kill(process, signal.SIGKILL if kill else signal.SIGHUP)
        self.gateway.wait_until(
            lambda: len(now := self.worker_ids()) == self.workers and not now & old, "new workers")

    def used(self, key: str = "127.0.0.1", policy: str = "site") -> int:
        return self.server.used(key, policy)

    def wait_for_used(self, count: int, key: str = "127.0.0.1", policy: str = "site") -> None:
        harness.wait_until(lambda: self.used(key, policy) == count, f"{policy} to count {count}")

    def statuses(self, *paths: str, **more: object) -> list[int]:
        return [self.visit(path, **more).status for path in paths]

    def send(self, path: str, **connection: str) -> rig.Client:
        return self.enterContext(rig.Client(self.port, **connection)).send("GET", path)

    def logged(self, count: int) -> list[str]:
        log = self.scratch / "nginx/access.log"
        harness.wait_until(lambda: log.read_text().count("\n") >= count, "the access log")
        return log.read_text().splitlines()


class OnRedis(Site):
    """Every take is then answered later, and not at once."""
    redis = None

    def setUp(self) -> None:
        super().setUp()
        OnRedis.redis = OnRedis.redis or servers.enter_context(harness.Redis())
        self.store = f"{self.redis.url}?prefix={self.scratch.name}:&timeout=50s"
