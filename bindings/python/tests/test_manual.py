"""Runs the code of docs/python.md. test_servers.py runs that for the frameworks."""
import asyncio
import contextlib
import http.server
import io
import os
import re
import threading
import types
import unittest
from pathlib import Path
from unittest import mock

import manual
from python_harness import TestCase, ration

CODE = manual.blocks("python")


class Manual(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, RATION_STORE=self.store))

    def run_section(self, title, **given):
        """Returns the names that it defines. It must print what its `# prints` comments say."""
        names = {"ration": ration, "limiter": self.limiter, **given}
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(CODE[title], names)
        self.assertEqual(printed.getvalue().splitlines(), re.findall("# prints (.*)", CODE[title]))
        return types.SimpleNamespace(**names)

    def test_every_section_with_code_is_run(self):
        tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
        run = re.findall(r'(?:run_section\(|blocks\("python"\)\[)"(.+?)"', tests)
        self.assertEqual(set(run), set(CODE))

    def test_every_public_name_is_described(self):
        for owner in ration, ration.Limiter, ration.Limits, ration.Result, ration.Hold:
            for name in getattr(owner, "__all__", dir(owner)):
                if not name.startswith("_"):
                    self.assertRegex(manual.PAGE, rf"`[^`\n]*\b{name}\b[^`\n]*`", name)

    def test_a_limiter_counts_in_the_default_store(self):
        self.assertEqual([self.run_section("In your own code").result.used for _ in "12"], [1, 2])

    def test_examples_that_print(self):
        self.run_section("Limits")
        self.run_section("Policies")

    def test_pacing(self):
        start = self.clock()
        geocode = self.run_section("Pacing calls", fetch=lambda _: self.clock() - start).geocode
        self.assertEqual([geocode("here") for _ in range(6)], [0] * 5 + [1])

    def test_obeying(self):
        start, times = self.clock(), []
        answers = [(429, {"Retry-After": "30"}), (200, {"RateLimit": '"all";r=0;t=5'}), (404, {})]

        class Partner(http.server.BaseHTTPRequestHandler):
            def do_GET(handler):
                times.append(self.clock() - start)
                status, fields = answers.pop(0)
                handler.send_response_only(status)
                for field in fields.items():
                    handler.send_header(*field)
                handler.end_headers()

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Partner))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.shutdown)
        limiter, other = (ration.Limiter(self.store, clock=self.clock, sleep=self.clock.advance)
                          for _ in "12")
        statuses = [self.run_section("Obeying someone else's limit", limiter=one)
                    .get(f"http://127.0.0.1:{server.server_port}").status_code
                    for one in (limiter, other)]
        self.assertEqual((statuses, times), ([200, 404], [0, 30, 35]))

    def test_leases(self):
        jobs = self.limiter.limit("exports", "3 concurrent lease=30s")
        running = []

        def write_page(page):
            running.append(jobs.peek().used)
        self.run_section("Jobs at once", write_page=write_page).export(range(3))
        self.assertEqual((running, jobs.peek().used), ([1, 1, 1], 0))

    def test_settling(self):
        async def complete(prompt):
            return types.SimpleNamespace(tokens=1800)
        names = self.run_section("Settling a cost", complete=complete)
        asyncio.run(names.ask("why?"))
        self.assertEqual([each.used for each in names.budget.peek(costs={"tokens": 0}).each],
                         [1, 1800])

    def test_testing(self):
        self.run_section("Testing your code").test_the_limit_comes_back()


if __name__ == "__main__":
    unittest.main()
