"""The manual's code for the frameworks, on several workers of a real gunicorn or uvicorn."""
import collections
import contextlib
import http.server
import queue
import socket
import threading
import unittest

import harness
import httpx
import manual
from python_harness import TestCase, ration
from servers import Client, at_once, serving

FLASK_LOGIN = """
app.secret_key = "test"
app.get("/login/<int:user>", endpoint="login")(lambda user: session.update(user_id=user) or "")
"""
DJANGO_PROJECT = """
import types
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="test")
urlpatterns = [path("", lambda request: HttpResponse("served"))]
"""
DJANGO_LOGIN = """
def authenticate(get_response):
    def middleware(request):
        request.user = types.SimpleNamespace(pk=request.headers.get("X-User"))
        return get_response(request)
    return middleware
urlpatterns.append(path("search", search))
settings.MIDDLEWARE = [f"{__name__}.authenticate", f"{__name__}.by_user"]
app = get_wsgi_application()
"""
FASTAPI_LOGIN = """
from fastapi import Header
def user_id(x_user=Header(None)):
    return x_user
"""
CLOSES_WHEN_CANCELLED = not httpx.__version__.startswith("0.23.")
ROUTE = "app.get('/')(lambda: 'served')\n"


class Served(TestCase):
    def serve(self, code, *options, server="gunicorn", name="app"):
        self.write("shop_site.py", code)
        self.policy_file = self.write("ration.ini", manual.blocks("ini")["A whole application"])
        self.client = self.enterContext(
            serving(server, f"shop_site:{name}", self.scratch, self.store, *options))

    def count(self, times, path="/", **options):
        answers = at_once(lambda _: self.client.ask("GET", path, **options), times)
        return collections.Counter(answer.status for answer in answers)


class ByUser(Served):
    def assert_limits_by_user(self, alice, bob):
        self.assertEqual(self.count(7, "/search", **alice), {200: 5, 429: 2})
        self.assertEqual(self.count(1, "/search", client="192.0.2.9", **alice), {429: 1})
        self.assertEqual(self.count(1, "/search", **bob), {200: 1})

    def assert_one_limit_for_all_routes(self, alice, bob):
        self.assertEqual(self.count(100, **alice), {200: 92, 429: 8})
        self.assertEqual(self.count(1, **bob), {200: 1})

    def test_flask(self):
        first = manual.blocks("python")["Python"]
        self.assertLess(len(first.splitlines()), 10)
        self.serve(first + FLASK_LOGIN + ROUTE + manual.blocks("python")["Flask"])
        users = [{"Cookie": self.client.ask("GET", f"/login/{n}").headers["Set-Cookie"]}
                 for n in (1, 2)]
        self.assert_limits_by_user(*users)
        self.assert_one_limit_for_all_routes(*users)

    def test_django(self):
        self.serve(DJANGO_PROJECT + manual.blocks("python")["Django"] + DJANGO_LOGIN)
        self.assert_limits_by_user({"X_User": "1"}, {"X_User": "2"})
        self.assert_one_limit_for_all_routes({"X_User": "1"}, {"X_User": "2"})

    def test_fastapi(self):
        self.serve(FASTAPI_LOGIN + manual.blocks("python")["FastAPI"], server="uvicorn")
        self.assert_limits_by_user({"X_User": "1"}, {"X_User": "2"})


class WholeApplications(Served):
    def assert_exactly_100_pass(self):
        self.assertEqual(self.count(130), {200: 100, 429: 30})
        answer = self.client.ask("GET", "/")
        self.assertEqual((answer.status, answer.body), (429, b"Too many requests\n"))
        self.assertGreater(int(answer.headers["Retry-After"]), 0)
        self.assertEqual(self.count(1, client="192.0.2.8"), {200: 1})

    def test_flask_preloaded_on_a_redis_that_the_parent_has_used(self):
        self.store = self.enterContext(harness.Redis()).url + "?timeout=30s"
        used = "with app.wsgi_app.limiter.limit('parent', '1 concurrent').hold(): pass\n"
        self.serve(manual.blocks("python")["Around Flask"] + ROUTE + used, "--preload")
        self.assert_exactly_100_pass()

    def test_fastapi_on_redis(self):
        self.store = self.enterContext(harness.Redis()).url + "?timeout=30s"
        self.serve(manual.blocks("python")["Around FastAPI"] + ROUTE, server="uvicorn")
        self.assert_exactly_100_pass()

    def test_django_shares_counts_and_its_refusal_with_the_server(self):
        self.serve(DJANGO_PROJECT + manual.blocks("python")["Around Django"], "--preload",
                   name="application")
        port = harness.free_port()
        with harness.Process(harness.RATION, "serve", "--config", self.policy_file, "--store",
                             self.store, "--listen", f"127.0.0.1:{port}") as server:
            server.wait_for_port(port)
            for _ in range(6):
                theirs = Client(port).ask("GET", "/auth", client="192.0.2.99",
                                          X_Forwarded_Method="POST", X_Forwarded_Uri="/login")
        ours = self.client.ask("POST", "/login", client="192.0.2.99")

        def essence(answer):
            headers = answer.headers
            return (answer.status, answer.body, headers["RateLimit"].split(";t=")[0],
                    headers["RateLimit-Policy"], headers["Content-Type"],
                    headers["Retry-After"].isdigit())
        self.assertEqual(essence(ours), essence(theirs))
        self.assertEqual(ours.status, 429)
        self.assert_exactly_100_pass()


class TwoApplications(Served):
    """Of one user on one store, with the same code. Each run is a new deploy, in another folder."""

    def test_they_count_apart_and_each_keeps_its_counts(self):
        for framework, server in ("Flask", "gunicorn"), ("FastAPI", "uvicorn"):
            code = manual.blocks("python")[f"Around {framework}"].replace("100/min", "3/h") + ROUTE
            passed = []
            for deploy, module in enumerate(["shop_site", "blog_site", "shop_site"]):
                folder = self.write(f"{deploy}/{module}.py", "\n" * deploy + code).parent
                store = f"{self.store}&namespace={server}"
                with serving(server, f"{module}:app", folder, store) as self.client:
                    passed.append(self.count(2)[200])
            self.assertEqual(passed, [2, 2, 1], framework)


class Model(http.server.BaseHTTPRequestHandler):
    """Streams what the test puts in its queue, until None or until nobody listens."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.chunks = queue.Queue()
        self.server.streams.append(self.chunks)
        self.send_response(200)
        self.end_headers()
        self.connection.settimeout(0.01)
        with contextlib.suppress(ConnectionError):
            while self.relay():
                pass
        self.server.ended.release()

    def relay(self):
        try:
            chunk = self.chunks.get_nowait()
            return chunk is not None and self.wfile.write(chunk)
        except queue.Empty:
            with contextlib.suppress(socket.timeout):
                return self.connection.recv(1)
            return True

    def log_message(self, *arguments):
        pass


class ModelProxy(Served):
    def test_on_a_file(self):
        self.check_the_recipe()

    def test_on_redis(self):
        self.store = self.enterContext(harness.Redis()).url + "?timeout=30s"
        self.check_the_recipe()

    def check_the_recipe(self):
        model = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Model))
        model.streams, model.ended = [], threading.Semaphore(0)
        threading.Thread(target=model.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(model.shutdown)
        self.addCleanup(lambda: [stream.put(None) for stream in model.streams])
        given = f"MODEL_URL = 'http://127.0.0.1:{model.server_port}'\ncount_tokens = len\n"
        recipe = manual.blocks("python")["Streaming from a language model"]
        self.serve(given + FASTAPI_LOGIN + recipe, server="uvicorn")
        budget = ration.Limiter(
            self.store, policies={"chat": {"limits": "2 concurrent, 90000 tokens/day"}}
        ).policy("chat", "app:alice")

        def chat():
            return self.client.open("POST", "/chat", b"why?", X_User="alice")

        def wait_for(leases, tokens, streams_ended=0):
            harness.wait_until(lambda: [e.used for e in budget.peek().each] == [leases, tokens],
                               f"{leases} leases and {tokens} tokens")
            for _ in range(streams_ended):
                self.assertTrue(model.ended.acquire(timeout=harness.DEADLINE_S))

        with chat() as whole:
            self.assertEqual(whole.headers["Content-Type"].split(";")[0], "text/event-stream")
            model.streams[-1].put(b"because")
            model.streams[-1].put(None)
            self.assertEqual(whole.read(), b"because")
        wait_for(0, 11, streams_ended=1)

        with chat() as first:  # Two at once, which both hang up.
            model.streams[-1].put(b"x" * 1500)
            first.read(1500)
            with chat(), chat() as third:
                self.assertEqual(third.status, 429)
                wait_for(2, 11 + 1504 + 1000)
        wait_for(0, 11 + 1504 + 4, streams_ended=2 if CLOSES_WHEN_CANCELLED else 0)

        budget.take(costs={"tokens": 87000}, force=True)
        with chat() as endless:
            model.streams[-1].put(b"x" * 2000)
            self.assertEqual(len(endless.read()), 2000)
        with chat() as over:
            self.assertEqual(over.status, 429)


if __name__ == "__main__":
    unittest.main()
