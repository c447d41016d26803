"""A site under nginx and PHP-FPM."""
import collections
import http.client
import resource
import signal
import unittest
from pathlib import Path

import harness
from php_harness import TestCase, php_config

WORKERS = 8

PAGE = """<?php
$result = (new Ration\\Limiter())->limit($_SERVER['QUERY_STRING'], '100/min')->take();
http_response_code($result->accepted ? 200 : 429);
echo getmypid(), ' ', $result->used;
"""

Answer = collections.namedtuple("Answer", "status worker used")


class Site(TestCase):
    def setUp(self):
        super().setUp()
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, most_files))
        self.start_nginx(self.start_fpm())

    def start_fpm(self):
        port = harness.free_port()
        settings = self.write("fpm.conf", f"""
[global]
error_log = {self.scratch}/fpm.log
[site]
listen = 127.0.0.1:{port}
listen.backlog = 2048
pm = static
pm.max_children = {WORKERS}
env[RATION_STORE] = "{self.store}"
""")
        php = Path(php_config("--php-binary"))
        fpm = php.parent.parent / "sbin" / php.name.replace("php", "php-fpm")
        self.fpm = self.enterContext(harness.Process(
            fpm, *self.php_options(), "--nodaemonize", "--allow-to-run-as-root", "-y", settings))
        self.fpm.wait_until(lambda: self.times_ready() == 1, "it was ready")
        return port

    def times_ready(self):
        log = self.scratch / "fpm.log"
        return log.read_text().count("ready to handle connections") if log.exists() else 0

    def start_nginx(self, fpm_port):
        self.port = harness.free_port()
        temporary = "".join(f"{kind}_temp_path {kind}; "
                            for kind in ("client_body", "fastcgi", "proxy", "scgi", "uwsgi"))
        settings = self.write("nginx.conf", f"""
daemon off;
pid nginx.pid;
events {{ worker_connections 4000; }}
http {{
    access_log off;
    {temporary}
    server {{
        listen 127.0.0.1:{self.port} backlog=2048;
        location / {{
            fastcgi_pass 127.0.0.1:{fpm_port};
            fastcgi_param SCRIPT_FILENAME {self.write("index.php", PAGE)};
            fastcgi_param REQUEST_METHOD $request_method;
            fastcgi_param QUERY_STRING $query_string;
        }}
    }}
}}
""")
        nginx = harness.Process(
            "/usr/sbin/nginx", "-p", self.scratch, "-c", settings, "-e", "stderr")
        self.enterContext(nginx).wait_for_port(self.port)

    def request_at_once(self, count, key):
        """Every connection is open, and every request sent, before the first answer is read."""
        connections = [http.client.HTTPConnection("127.0.0.1", self.port, harness.DEADLINE_S)
                       for _ in range(count)]
        for connection in connections:
            self.addCleanup(connection.close)
            connection.connect()
        for connection in connections:
            connection.request("GET", f"/?{key}")
        responses = [connection.getresponse() for connection in connections]
        return [Answer(each.status, *map(int, each.read().split())) for each in responses]

    def test_exactly_the_limit_passes_and_the_count_outlives_a_reload(self):
        answers = self.request_at_once(1000, "alice")
        self.assertEqual(collections.Counter(each.status for each in answers), {200: 100, 429: 900})
        self.assertEqual(sorted(each.used for each in answers if each.status == 200),
                         list(range(1, 101)))
        workers = {each.worker for each in answers}
        self.assertGreater(len(workers), 1)

        self.fpm.popen.send_signal(signal.SIGUSR2)
        self.fpm.wait_until(lambda: self.times_ready() == 2, "it reloaded")
        for answer in self.request_at_once(WORKERS, "alice"):
            self.assertEqual((answer.status, answer.used), (429, 100))
            self.assertNotIn(answer.worker, workers)
        self.assertEqual(self.request_at_once(1, "bob")[0].status, 200)

    def test_every_worker_moves_to_a_store_that_was_made_anew(self):
        self.request_at_once(200, "alice")
        (self.scratch / "store").unlink()
        statuses = collections.Counter(each.status for each in self.request_at_once(200, "alice"))
        self.assertEqual(statuses, {200: 100, 429: 100})


if __name__ == "__main__":
    unittest.main()
