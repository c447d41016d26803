"""What only one framework has, through its test client. test_routes.py has what they share."""
import asyncio
import io
import unittest

import django
import fastapi
import flask
import httpx
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.db import connection
from django.http import HttpResponse, StreamingHttpResponse
from django.test import Client, override_settings
from django.urls import path
from django.utils.decorators import method_decorator
from django.views import View
from python_harness import TestCase, ration
from starlette.testclient import TestClient

import ration.django
import ration.fastapi
import ration.flask
from ration.asgi import RateLimitMiddleware

settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="test", DATABASES={
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
django.setup()
urlpatterns = []


class Framework(TestCase):
    def refuse(self):
        limits = self.limiter.limit("spent", "1/h")
        limits.take()
        with limits.hold():
            self.fail("it passed")

    def headers(self):
        limits = self.limiter.limit("k", "5/h")
        return limits.headers(limits.take())


class Flask(Framework):
    def setUp(self):
        super().setUp()
        self.app = flask.Flask(__name__)
        self.client = self.app.test_client()

    def limit(self, rule, **options):
        return ration.flask.limit(rule, clock=self.clock, **options)

    def test_a_view_with_two_routes_has_one_limit_which_follows_the_clock(self):
        self.app.errorhandler(429)(lambda error: ("the application's", 429))
        self.app.get("/b")(self.app.get("/a")(self.limit("1/h")(lambda: "served")))
        self.assertEqual([self.client.get(url).text for url in ("/a", "/b")],
                         ["served", "the application's"])
        self.clock.advance(3600)
        self.assertEqual(self.client.get("/b").status_code, 200)

    def test_blueprints_count_apart(self):
        for name in "ab":
            blueprint = flask.Blueprint(name, __name__, url_prefix=f"/{name}")
            blueprint.get("/<page>")(lambda page: "served")
            self.limit("1/h").init_app(blueprint)
            self.app.register_blueprint(blueprint)
        self.assertEqual([self.client.get(url).status_code for url in ("/a/1", "/b/1", "/a/2")],
                         [200, 200, 429])

    def test_any_views_refusal_can_be_a_429(self):
        self.app.register_error_handler(ration.RefusedError, ration.flask.handle_refusal)
        self.app.get("/")(self.refuse)
        response = self.client.get("/")
        self.assertEqual((response.status_code, response.headers["Retry-After"]), (429, "3600"))

    def test_a_lease_is_freed_after_a_file_and_after_an_exception_that_gets_out(self):
        self.app.testing = True

        @self.app.get("/<int:size>")
        @self.limit("1 concurrent")
        def download(size):
            return flask.send_file(io.BytesIO(b"x" * (size // size)), "text/plain")
        for _ in range(2):
            self.assertRaises(ZeroDivisionError, self.client.get, "/0")
            with self.client.get("/1") as response:
                self.assertEqual((response.status_code, self.client.get("/1").status_code),
                                 (200, 429))

    def test_a_view_gives_back_once_and_may_use_its_hold_if_it_was_skipped(self):
        @self.app.get("/")
        @self.limit("5/h", skip=lambda request: "staff" in request.args)
        def view():
            return {"refunds": [flask.g.ration.give_back() for _ in "12"],
                    "charged": bool(flask.g.ration.charge(1))}, self.headers()
        self.assertEqual([self.client.get(url).json for url in ("/", "/", "/?staff")],
                         [{"refunds": [first, False], "charged": True}
                          for first in (True, True, False)])


class Django(Framework):
    def route(self, *views):
        """At /0, /1 and so on."""
        urlpatterns[:] = [path(str(number), view) for number, view in enumerate(views)]
        self.enterContext(override_settings(ROOT_URLCONF=__name__))

    def limit(self, rule, **options):
        return ration.django.limit(rule, clock=self.clock, **options)

    def test_the_methods_of_a_class_count_apart(self):
        class Page(View):
            @method_decorator(self.limit("1/h"))
            def get(page, request):
                return HttpResponse(headers=self.headers())

            @method_decorator(self.limit("1/h"))
            def post(page, request):
                return HttpResponse()
        self.route(Page.as_view())
        self.assertEqual([Client().generic(method, "/0").status_code
                          for method in ("GET", "POST", "GET", "POST")], [200, 200, 429, 429])

    def test_as_middleware_it_answers_any_views_refusal(self):
        globals()["whole_site"] = self.limit("9/h")
        self.route(lambda request: self.refuse())
        with override_settings(MIDDLEWARE=[f"{__name__}.whole_site"]):
            response = Client().get("/0")
        self.assertEqual((response.status_code, response["Retry-After"]), (429, "3600"))

    def test_a_views_refusal_rolls_its_transaction_back(self):
        def view(request):
            connection.cursor().execute("insert into orders values (1)")
            self.refuse()
        connection.cursor().execute("create table orders (id)")
        connection.settings_dict["ATOMIC_REQUESTS"] = True
        self.addCleanup(connection.settings_dict.update, ATOMIC_REQUESTS=False)
        self.route(self.limit("9/h")(view))
        self.assertEqual(Client().get("/0").status_code, 429)
        self.assertEqual(connection.cursor().execute("select * from orders").fetchall(), [])

    def test_an_async_views_key_may_query_the_database_and_its_stream_keeps_the_lease(self):
        leases = ration.Limiter(policies={"one": {"limits": "1 concurrent"}}, clock=self.clock)

        def used():
            return str(leases.policy("one", "app:7").peek().used)

        async def parts():
            yield used()

        @ration.django.limit(
            leases, policy="one",
            key=lambda request: connection.cursor().execute("select 7").fetchone()[0])
        async def view(request):
            is_async = django.VERSION >= (4, 2)
            return StreamingHttpResponse(parts() if is_async else (used() for _ in "1"))

        async def get():
            transport = httpx.ASGITransport(get_asgi_application())
            async with httpx.AsyncClient(transport=transport) as client:
                return await client.get("http://shop/0")
        self.route(view)
        self.assertEqual((asyncio.run(get()).text, used()), ("1", "0"))


class FastApi(Framework):
    def setUp(self):
        super().setUp()
        self.app = fastapi.FastAPI()
        self.client = TestClient(self.app)

    def limit(self, rule, **options):
        return fastapi.Depends(ration.fastapi.limit(rule, clock=self.clock, **options))

    def statuses(self, *urls):
        return [self.client.get(url).status_code for url in urls]

    def test_mounted_applications_and_their_routes_count_apart_but_not_path_parameters(self):
        for name in "ab":
            by_route, whole = fastapi.FastAPI(), fastapi.FastAPI()
            whole.add_middleware(RateLimitMiddleware, limits="1/h", clock=self.clock)
            by_route.get("/{page}", dependencies=[self.limit("1/h")])(lambda page: page)
            whole.get("/{page}")(lambda page: page)
            self.app.mount(f"/route/{name}", by_route)
            self.app.mount(f"/whole/{name}", whole)
        for kind in "route", "whole":
            self.assertEqual(self.statuses(f"/{kind}/a/1", f"/{kind}/b/1", f"/{kind}/a/2"),
                             [200, 200, 429])

    def test_a_cost_may_read_the_body(self):
        async def length(request):
            return len((await request.json())["text"])

        @self.app.post("/", dependencies=[self.limit("5/h", cost=length)])
        def echo(body: dict):
            return body["text"]
        self.assertEqual([self.client.post("/", json={"text": "abc"}).json() for _ in "12"],
                         ["abc", {"detail": "Too many requests"}])

    def test_any_routes_refusal_is_a_429_and_headers_fit_an_exception(self):
        @self.app.get("/own")
        def own():
            raise fastapi.HTTPException(418, headers=self.headers())
        self.app.get("/")(lambda: self.refuse())
        self.assertEqual(self.client.get("/").headers["Retry-After"], "3600")
        self.assertEqual(self.client.get("/own").headers["RateLimit"], '"default";r=4;t=3600')

    def test_a_websocket_holds_its_lease_until_it_closes(self):
        @self.app.websocket("/")
        async def talk(socket: fastapi.WebSocket, held=self.limit("1 concurrent")):
            await socket.accept()
            await socket.send_text(await socket.receive_text())
        for _ in range(2):
            with self.client.websocket_connect("/") as socket:
                with self.assertRaises(fastapi.WebSocketDisconnect):
                    self.client.websocket_connect("/").__enter__()
                socket.send_text("hello")
                self.assertEqual(socket.receive_text(), "hello")

    def test_a_failing_store_is_a_503(self):
        self.app.get("/", dependencies=[self.limit("1/h", store=self.dead_store())])(lambda: "")
        with self.assertLogs("ration"):
            self.assertEqual(self.statuses("/"), [503])


if __name__ == "__main__":
    unittest.main()
