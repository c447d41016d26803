"""The Composer package, installed as the manual says and run in the real frameworks."""
import concurrent.futures
import http.client
import json
import os
import re
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import harness
from fpm_site import Site
from install.source import build, copy_source
from php_harness import MANUAL, TESTS, manual_code, php_config

FROM_PATH, FROM_GIT = re.findall(r"^```json\n(.*?)^```", MANUAL, re.M | re.S)

POLICIES = """
[policy login]
match = POST /login
limits = 1/h, 5/day
[policy visitor]
match = /*
limits = 2/h
"""

SITE_POLICIES = """
[policy login]
match = POST /login
limits = 2/h
refund = 2xx
[policy visitor]
match = /*
limits = 1000/h
[policy plan]
limits = 2/h
tier.pro = 15/h
"""


def psr_extension():
    """Debian has the PSR-15 interfaces only in php-psr, which apt will not install beside Composer
    or Symfony. So that package is unpacked in the build directory."""
    version = ".".join(php_config("--version").split(".")[:2])
    directory = harness.BUILD / f"php{version}-psr"
    if not directory.exists():
        with tempfile.TemporaryDirectory(dir=harness.BUILD) as download:
            build("apt-get", "-qq", "download", directory.name, cwd=download)
            build("dpkg-deb", "--extract", *Path(download).glob("*.deb"), f"{download}/files")
            os.rename(f"{download}/files", directory)
    return next(directory.rglob("psr.so"))


class Package(Site):
    other_extensions = ["ctype", "iconv", "intl", "mbstring", "phar", "tokenizer"]

    def install(self, repository):
        """Returns the autoloader of a new project, which can reach no registry."""
        repositories = [json.loads(repository), {"packagist.org": False}]
        project = self.write("project/composer.json", json.dumps({"repositories": repositories}))
        command = re.search(r"`composer (require .+?)`", MANUAL)[1].split()
        build(php_config("--php-binary"), *self.php_options(), "/usr/bin/composer", *command,
              "--no-interaction", "--no-audit", cwd=project.parent,
              env={"COMPOSER_HOME": str(self.scratch / "home"), "COMPOSER_ALLOW_SUPERUSER": "1"})
        return project.parent / "vendor/autoload.php"


class FromGit(Package):
    def test_the_symfony_example_accepts_a_hundred(self):
        source = copy_source(self.scratch / "ration")
        autoload = self.install(FROM_GIT.replace("GIT_URL", source.as_uri()))
        before = f"""require '{autoload}'; $user = 7;
                     require 'Symfony/Component/RateLimiter/autoload.php';"""
        after = "var_dump($limiter->consume(99)->isAccepted(), $limiter->consume()->isAccepted());"
        self.assertEqual(self.run_section("Symfony", before, after), "bool(true)\nbool(false)\n")


class FromPath(Package):
    def setUp(self):
        super().setUp()
        self.autoload = self.install(FROM_PATH.replace("/path/to/ration", str(harness.SOURCE)))
        self.enterContext(mock.patch.dict(os.environ, RATION_AUTOLOAD=str(self.autoload)))
        self.write("ration.ini", POLICIES)

    def load_psr(self):
        self.other_extensions = [*self.other_extensions, psr_extension()]

    def test_laravel_and_symfony(self):
        names = "laravel", "laravel_options", "throttle", "symfony"
        self.assert_phpt_passes([f"frameworks/{name}.phpt" for name in names])

    def test_psr15_and_the_types(self):
        self.load_psr()
        names = "psr15", "psr15_options", "places", "types"
        self.assert_phpt_passes([f"frameworks/{name}.phpt" for name in names])

    def assert_workers_agree(self, page):
        """Both pages have the same routes, and take the user from X-User."""
        self.write("site.ini", SITE_POLICIES)
        with mock.patch.dict(os.environ, SITE=str(self.scratch)):
            self.serve(TESTS / "frameworks" / page)
        five_of_twenty = [200] * 5 + [429] * 15
        for route in "/api/search", "/api/report":
            moving = {"X-User": "alice", "X-Forwarded-For": "192.0.2.{}"}
            self.assertEqual(self.statuses(*[route] * 20, headers=moving), five_of_twenty)
        self.assertEqual(self.statuses("/api/search", headers={"X-User": "bob"}), [200])
        self.assertEqual(self.statuses(*["/api/search"] * 20), five_of_twenty)
        [refusal] = self.send("/api/search", headers={"Origin": "https://app.example"})
        self.assertEqual(refusal.getheader("Access-Control-Allow-Origin"), "*")
        self.assertEqual(len(refusal.headers.get_all("RateLimit")), 1)

        pro = {"X-Team": "7", "X-Tier": "pro", "X-Cost": "3"}
        self.assertEqual(self.statuses(*["/api/plan"] * 20, headers=pro), five_of_twenty)
        self.assertEqual(self.statuses("/api/plan", headers={**pro, "X-Free": "1"}), [200])
        self.assertEqual(self.statuses("/api/upstream", headers={"X-Pause": "3600"}), [200])
        self.assertEqual(self.statuses(*["/api/upstream"] * 8), [429] * 8)

        for _ in range(4):
            self.assertEqual(self.statuses("/api/login?200", method="POST"), [200])
        self.assertEqual(self.statuses(*["/api/login?401"] * 8, method="POST"),
                         [401] * 2 + [429] * 6)

        with concurrent.futures.ThreadPoolExecutor() as pool:
            job = pool.submit(self.statuses, "/api/job")
            self.fpm.wait_until((self.scratch / "outlasted").exists, "the job outlasted its lease")
            self.assertEqual(self.statuses("/api/job"), [429])
            self.write("stop", "")
            self.assertEqual(job.result(), [200])
        self.assertEqual(self.statuses("/api/job"), [200])

    def test_laravel_under_several_workers(self):
        self.assert_workers_agree("laravel_site.php")

    def test_psr15_under_several_workers(self):
        self.load_psr()
        self.assert_workers_agree("psr15_site.php")

    def test_the_laravel_example_limits_each_of_its_routes(self):
        before = f"""use Illuminate\\Support\\Facades\\Route;
            require '{self.autoload}'; require '{TESTS}/frameworks/laravel.inc';
            $app = laravel_application(); $controller = fn() => 'served';"""
        after = """
            foreach (['GET /search', 'POST /login', 'GET /about', 'GET /reports/1'] as $line) {
                $status = fn() => laravel_send($app, ...explode(' ', $line))->getStatusCode();
                echo count(array_keys(array_map($status, range(0, 100)), 200)), ' ';
            }"""
        self.assertEqual(self.run_section("Laravel", before, after), "100 1 2 10 ")

    def start_site(self, store):
        """The manual's PSR-15 example behind PHP's own web server."""
        self.load_psr()
        page = self.write("index.php", f"""<?php
            require '{self.autoload}'; require '{TESTS}/frameworks/psr15.inc';
            $responseFactory = new Slim\\Psr7\\Factory\\ResponseFactory();
            {manual_code("php")["PSR-15"].replace("/etc/", f"{self.scratch}/")}
            $response = $middleware->process(
                Slim\\Psr7\\Factory\\ServerRequestFactory::createFromGlobals(),
                new Handler(fn() => $responseFactory->createResponse(204)));
            ini_set('default_mimetype', '');
            http_response_code($response->getStatusCode());
            foreach ($response->getHeaders() as $name => $lines) header("$name: $lines[0]");
            echo $response->getBody();""")
        return self.start(store, php_config("--php-binary"), *self.php_options(), "-S", "{}", page)

    def start(self, store, *command):
        port = harness.free_port()
        words = [f"127.0.0.1:{port}" if word == "{}" else word for word in command]
        self.enterContext(harness.Process(*words, env={"RATION_STORE": store})).wait_for_port(port)
        return port

    def answer(self, port, method, target, headers):
        """Seconds to wait are rounded to minutes, since two programs cannot be asked at once."""
        connection = http.client.HTTPConnection("127.0.0.1", port, harness.DEADLINE_S)
        self.addCleanup(connection.close)
        connection.request(method, target, headers={"X-Forwarded-For": "192.0.2.7", **headers})
        response = connection.getresponse()
        fields = {name: re.sub(r"(?:^|(?<=t=))\d+$", lambda s: f"{int(s[0]) / 60:.0f}", value)
                  for name, value in response.getheaders()
                  if name.startswith(("RateLimit", "Retry-After", "Content-Type"))}
        return response.status, fields, response.read().decode()

    def assert_answers_as_the_server(self, stores, statuses):
        site = self.start_site(stores[0])
        server = self.start(stores[1], harness.RATION, "serve", "--listen", "{}",
                            "--config", self.scratch / "ration.ini")
        requests = [("POST", "/login"), ("POST", "/Login/?a"), ("GET", "/"), ("GET", "/")]
        for (method, target), status in zip(requests, statuses):
            ours = self.answer(site, method, target, {})
            forwarded = {"X-Forwarded-Method": method, "X-Forwarded-Uri": target}
            self.assertEqual(ours, self.answer(server, "GET", "/auth", forwarded))
            self.assertEqual(ours[0], status)

    def test_the_psr15_example_accepts_and_refuses_as_the_server_does(self):
        self.assert_answers_as_the_server([self.store, "memory:"], [204, 429, 204, 429])

    def test_the_psr15_example_fails_as_the_server_does(self):
        self.assert_answers_as_the_server([f"redis+unix://{self.scratch}/nothing.sock"] * 2, [503])


if __name__ == "__main__":
    unittest.main()
