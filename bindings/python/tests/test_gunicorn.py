"""The manual's Flask, Django and FastAPI code, on several workers of a real gunicorn."""
import collections
import concurrent.futures
import http.client
import sys
import unittest

import harness
import manual
from python_harness import PACKAGE, TestCase

WORKERS = 3

DJANGO_PROJECT = """
from django.conf import settings
from django.http import HttpResponse
from django.urls import path
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="test")
urlpatterns = [path("", lambda request: HttpResponse("served"))]
"""
ROUTE = "app.get('/')(lambda: 'served')\n"

SETTINGS = """
def post_worker_init(worker):
    print("worker is ready", flush=True)
"""


class Gunicorn(TestCase):
    def serve(self, code, application, *options):
        self.write("site_under_test.py", code)
        self.policy_file = self.write("ration.ini", manual.blocks("ini")["Middleware"])
        self.port = harness.free_port()
        server = self.enterContext(harness.Process(
            sys.executable, "-m", "gunicorn", f"site_under_test:{application}",
            f"--bind=127.0.0.1:{self.port}", f"--workers={WORKERS}",
            f"--config={self.write('settings.py', SETTINGS)}", *options, cwd=self.scratch,
            env={"PYTHONPATH": PACKAGE, "RATION_STORE": self.store}))
        server.wait_until(lambda: server.output().count("is ready") == WORKERS, "it was ready")

    def request(self, method="GET", path="/", client="192.0.2.7", port=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", port or self.port,
                                                timeout=harness.DEADLINE_S)
        try:
            connection.request(method, path, headers={"X-Forwarded-For": client, **headers})
            response = connection.getresponse()
            return response.status, response.headers, response.read()
        finally:
            connection.close()

    def assert_exactly_100_pass(self):
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            responses = list(pool.map(lambda _: self.request(), range(130)))
        self.assertEqual(collections.Counter(status for status, _, _ in responses),
                         {200: 100, 429: 30})
        left = sorted(int(headers["RateLimit"].split(";")[1][len("r="):])
                      for status, headers, body in responses if b"served" in body)
        self.assertEqual(left, list(range(100)))
        status, headers, body = self.request()
        self.assertEqual((status, body), (429, b"Too many requests\n"))
        self.assertGreater(int(headers["Retry-After"]), 0)
        self.assertEqual(self.request(client="192.0.2.8")[0], 200)

    def test_flask(self):
        self.serve(manual.blocks("python")["Flask"] + ROUTE, "app")
        self.assert_exactly_100_pass()

    def test_flask_preloaded_on_threads_and_a_redis_that_the_parent_has_used(self):
        self.store = self.enterContext(harness.Redis()).url + "?timeout=30s"
        used = "app.wsgi_app.limiter.limit('parent', '1/s').take()\n"
        self.serve(manual.blocks("python")["Flask"] + ROUTE + used, "app",
                   "--preload", "--threads=4")
        self.assert_exactly_100_pass()

    def test_django_preloaded(self):
        self.serve(DJANGO_PROJECT + manual.blocks("python")["Django"], "application", "--preload")
        self.assert_exactly_100_pass()

    def test_fastapi(self):
        self.serve(manual.blocks("python")["FastAPI"] + ROUTE, "app",
                   "--worker-class=uvicorn.workers.UvicornWorker")
        self.assert_exactly_100_pass()

    def test_a_refusal_is_the_same_as_the_servers(self):
        self.serve(DJANGO_PROJECT + manual.blocks("python")["Django"], "application", "--preload")
        port = harness.free_port()
        with harness.Process(harness.RATION, "serve", "--config", self.policy_file, "--store",
                             self.store, "--listen", f"127.0.0.1:{port}") as server:
            server.wait_for_port(port)
            forwarded = {"X-Forwarded-Method": "POST", "X-Forwarded-Uri": "/login"}
            for _ in range(6):
                theirs = self.request("GET", "/auth", port=port, **forwarded)
        ours = self.request("POST", "/login")

        def essence(status, headers, body):
            untimed = headers["RateLimit"].split(";t=")[0]
            return (status, body, untimed, headers["RateLimit-Policy"], headers["Content-Type"],
                    headers["Retry-After"].isdigit())
        self.assertEqual(essence(*ours), essence(*theirs))
        self.assertEqual(ours[0], 429)


if __name__ == "__main__":
    unittest.main()
