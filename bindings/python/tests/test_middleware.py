"""Both kinds of middleware, called directly. test_servers.py has the real servers."""
import asyncio
import json
import sys
import types
import unittest
import wsgiref.util
import wsgiref.validate
from unittest import mock
from urllib.parse import unquote

import harness
from python_harness import TestCase, ration

from ration import _places, asgi, wsgi

SITE = {
    "login": {"match": "POST /login", "limits": "1/min"},
    "api": {"match": "api.example.com/v1/*", "key": "header:X-Api-Key", "limits": "1/min"},
    "search": {"match": "/search", "key": "query:q", "limits": "1/min"},
    "export": {"limits": "1 concurrent"},
    "slow": {"match": "/slow", "limits": "1/s sliding", "wait": "5s"},
    "trial": {"match": "/trial", "limits": "1/min", "shadow": True},
}


def fields_of(pairs):
    """A field that is repeated has all its values."""
    fields = {}
    for name, value in pairs:
        fields.setdefault(name.lower(), []).append(value)
    return {name: ", ".join(values) for name, values in fields.items()}


class Cases:
    """A subclass has Middleware, app() and request(), which returns status, headers and body."""

    def setUp(self):
        super().setUp()
        self.limiter = ration.Limiter(policies=SITE, clock=self.clock, sleep=self.clock.advance)
        self.wrap(self.limiter)
        self.during_request = lambda: None
        self.results = []

    def wrap(self, *arguments, **options):
        self.middleware = self.Middleware(self.app, *arguments, **options)

    def status(self, target="/", method="GET", peer="192.0.2.1", **headers):
        fields = [(name.replace("_", "-"), value) for name, value in headers.items()]
        return self.request(target, method, peer, fields)[0]

    def test_a_refusal_is_answered_in_the_applications_place(self):
        self.assertEqual(self.request("/login", "POST"), (200, {
            "content-type": "text/plain", "ratelimit-policy": '"login";q=1;w=60',
            "ratelimit": '"login";r=0;t=60'}, b"served"))
        status, headers, body = self.request("/login", "POST")
        self.assertEqual((status, headers["retry-after"], body),
                         (429, "60", b"Too many requests\n"))
        self.assertEqual([result.used for result in self.results], [1])

    def test_a_request_that_no_policy_matches_passes_untouched(self):
        self.assertEqual(self.request("/login", "GET"),
                         (200, {"content-type": "text/plain"}, b"served"))

    def test_no_spelling_of_a_path_escapes(self):
        self.status("/login", "POST")
        for target in "/LOGIN/", "//login", "/%6cogin?a=b", "/x/../login", "/login;v=1":
            self.assertEqual(self.status(target, "POST"), 429, target)
        for target in "/login%3Fa", "/%00", "/%ff%", "/zo%C3%AB":
            self.assertEqual(self.status(target, "POST"), 200, target)

    def test_keys_come_from_headers_and_the_query(self):
        self.assertEqual([self.status("/v1/a", Host="api.example.com:443", X_Api_Key=key)
                          for key in "aba"], [200, 200, 429])
        self.assertEqual(self.status("/v1/a", Host="example.com", X_Api_Key="a"), 200)
        self.assertEqual([self.status(f"/search?q={q}") for q in "aba"], [200, 200, 429])

    def test_a_request_with_too_many_keys_is_refused(self):
        self.assertEqual(self.status("/search?" + "&".join(f"q={n}" for n in range(99))), 429)

    def test_one_rule_counts_each_client_and_believes_only_trusted_proxies(self):
        self.wrap("1/h", store="memory:", trusted_proxies=["10.0.0.0/8"])
        self.assertEqual([self.status(peer=peer, X_Forwarded_For=client) for peer, client in [
            ("10.0.0.1", "192.0.2.7"), ("10.0.0.2", "192.0.2.8"), ("192.0.2.7", "192.0.2.99"),
        ]], [200, 200, 429])

    def test_a_unix_socket_is_a_trusted_proxy_and_a_peer_that_is_no_address_is_not(self):
        self.wrap("1/h", store="memory:")
        self.assertEqual([self.status(peer=peer, X_Forwarded_For=f"192.0.2.{n}")
                          for n, peer in enumerate(["", "", "testclient", "other"])],
                         [200, 200, 200, 429])

    def test_two_rules_on_one_store_keep_their_own_counts(self):
        for rule in "1/day calendar tz=+01:00", "1/day calendar tz=-01:00", "2/h", "1/h":
            self.wrap(rule, store=self.store)
            self.assertEqual(self.status(), 200)
        self.assertIn('"1-h-', self.request("/", "GET")[1]["ratelimit"])

    def test_middleware_that_is_written_twice_counts_apart_unless_a_policy_joins_it(self):
        def passes(**options):
            one = self.Middleware(self.app, "1/h", store=self.store, **options)
            other = self.Middleware(self.app, "1/h", store=self.store, **options)
            return [self.status() for self.middleware in (one, other)]
        self.assertEqual([passes(), passes(), passes(policy="both")],
                         [[200, 200], [429, 429], [200, 429]])

    def test_a_policy_joins_limits_that_have_one_clock(self):
        both = [self.Middleware(self.app, "1/h", policy="both", clock=self.clock) for _ in "12"]
        self.assertEqual([self.status() for self.middleware in both], [200, 429])

    def test_projects_whose_packages_are_both_called_app_count_apart(self):
        def status_in(folder, project):
            self.write(f"{folder}/pyproject.toml",
                       f'[project]\r\nversion = "1"\r\nname = "{project}"')
            code = "import functools\nwrapped = wrap(functools.partial(app), '1/h', store=store)"
            module = types.ModuleType("app")
            vars(module).update(__file__=f"{self.scratch}/{folder}/src/app.py", app=self.app,
                                wrap=self.Middleware, store=self.store)
            _places.application_of.cache_clear()
            with mock.patch.dict(sys.modules, app=module):
                exec(code, vars(module))
            self.middleware = module.wrapped
            return self.status()
        self.assertEqual([status_in(*one) for one in ("1s", "2b", "3s")], [200, 200, 429])

    def test_stacked_middleware_gives_one_set_of_fields_and_charges_once(self):
        self.wrap("2/h", clock=self.clock)
        self.middleware.app = self.Middleware(self.app, "5/min", clock=self.clock)
        twice = self.middleware = self.Middleware(self.middleware, "9/min", clock=self.clock)
        inner = twice.app

        def meet_it_again(*arguments):
            twice.app = inner
            return twice(*arguments)
        twice.app = meet_it_again
        _, headers, _ = self.request("/", "GET")
        self.assertRegex(headers["ratelimit"], r'^"2-h-\w+";r=1;t=3600$')
        self.assertRegex(headers["ratelimit-policy"],
                         "^[^,]*q=9;[^,]*,[^,]*q=2;[^,]*,[^,]*q=5;w=60$")
        self.clock.advance(3600)
        self.assertEqual([self.status() for _ in "123"], [200, 200, 429])

    def test_functions_of_the_request_and_a_refusal_of_ones_own(self):
        def header(name):
            return lambda request: self.header(request, name)
        self.wrap(ration.Limiter(policies={"all": {"match": "/*", "limits": "2/h",
                                                   "tier.pro": "4/h"}}, clock=self.clock),
                  key=header("User"), tier=header("Plan"), skip=header("Staff"), cost=2,
                  on_refused=lambda request, result: self.teapot)
        self.assertEqual([self.status(**headers) for headers in [
            {"User": "a"}, {"User": "a"}, {"User": "b"}, {}, {}, {"User": "a", "Plan": "pro"},
            {"Staff": "1"}]], [200, 418, 200, 200, 418, 200, 200])
        self.assertEqual(self.request("/", "GET")[1]["retry-after"], "3600")

    def test_a_key_whose_text_would_change_is_a_mistake(self):
        self.wrap("1/h", clock=self.clock, key=lambda request: object())
        self.assertRaisesRegex(TypeError, "a key is", self.status)

    def test_a_refused_error_from_the_application_is_a_429(self):
        def refused(*arguments):
            with self.limiter.limit("k", "1/h").hold():
                return self.app(*arguments)
        self.middleware.app = refused
        self.assertEqual([self.status() for _ in "12"], [200, 429])

    def test_a_request_that_cannot_be_read_does_not_pass(self):
        with self.assertLogs("ration"):
            self.assertEqual(self.status("/login", "POST", "::1", X_Forwarded_For="[what"), 400)

    def test_a_named_policy_applies_whatever_its_match(self):
        self.wrap(self.limiter, policy="login")
        self.assertEqual([self.status() for _ in "12"], [200, 429])

    def test_a_policys_wait_holds_the_request(self):
        self.assertEqual([self.status("/slow") for _ in "12"], [200, 200])
        self.assertEqual([result.waited for result in self.results], [0, 1])

    def test_a_lease_lasts_as_long_as_the_response_even_if_that_fails(self):
        self.wrap(self.limiter, policy="export")
        held = []
        leases = self.limiter.policy("export", "192.0.2.1")
        self.during_request = lambda: held.append(leases.peek().used)
        self.assertEqual([self.status("/export") for _ in "12"], [200, 200])
        self.during_request = lambda: 1 / 0
        self.assertRaises(ZeroDivisionError, self.status, "/export")
        self.assertEqual((held, leases.peek().used), ([1, 1], 0))

    def test_a_requests_lease_is_renewed_and_so_its_loss_is_noticed(self):
        self.wrap("1 concurrent lease=200ms", store=self.store, policy="one")
        leases = ration.Limiter(self.store, policies={"one": {"limits": "1 concurrent"}})
        self.during_request = lambda: (leases.clear_policy("one"),
                                       harness.wait_until(lambda: self.held.lost))
        with self.assertLogs("ration") as logged:
            self.assertEqual(self.status(), 200)
        self.assertIn("lease was lost", logged.output[0])

    def test_a_failing_store_is_a_503_that_only_the_log_explains(self):
        self.wrap(ration.Limiter(self.dead_store(), policies=SITE))
        with self.assertLogs("ration") as logged:
            status, _, body = self.request("/login", "POST")
        self.assertEqual((status, json.loads(body)["cause"]), (503, "unavailable"))
        self.assertNotIn(b"nobody.sock", body)
        self.assertIn("nobody.sock", logged.output[0])
        self.assertEqual(self.status("/trial"), 200)

    def test_failing_open_is_logged_too(self):
        self.wrap("1/h", store=self.dead_store() + "?on_failure=accept")
        with self.assertLogs("ration"):
            self.assertEqual([self.status() for _ in "12"], [200, 200])

    def test_what_would_limit_nothing_fails_at_the_start(self):
        unmatched = ration.Limiter("memory:", policies={"api": {"limits": "1/s"}})
        for words, arguments, options in [
            ("match", [unmatched], {}), ("policies", [ration.Limiter("memory:")], {}),
            ("apy", [unmatched], {"policy": "apy"}), ("ration.ini", ["ration.ini"], {}),
            ("no tiers", ["1/s"], {"tier": str}), ("tokens", ["9 tokens/s"], {}),
            ("its own", [self.limiter], {"trusted_proxies": []}),
        ]:
            self.assertRaisesRegex(ValueError, words, self.wrap, *arguments, **options)


class Wsgi(Cases, TestCase):
    Middleware = wsgi.RateLimitMiddleware

    def app(self, environ, start_response):
        self.results.append(environ["ration.result"])
        self.held = environ["ration.hold"]
        start_response("200 OK", [("Content-Type", "text/plain")])
        self.during_request()
        yield b"served"

    def teapot(self, environ, start_response):
        start_response("418 Teapot", [("Content-Type", "text/plain")])
        return [b""]

    def header(self, environ, name):
        return environ.get(f"HTTP_{name.upper()}")

    def test_an_async_skip_does_not_skip_everything(self):
        async def never(environ):
            return False
        self.wrap("1/h", clock=self.clock, skip=never)
        self.assertRaisesRegex(TypeError, "skip is async", self.status)

    def request(self, target, method, peer="192.0.2.1", headers=()):
        path, _, query = target.partition("?")
        environ = {"REQUEST_METHOD": method, "SCRIPT_NAME": "", "QUERY_STRING": query,
                   "PATH_INFO": unquote(path, "latin-1"), "REMOTE_ADDR": peer,
                   **{"HTTP_" + name.upper().replace("-", "_"): value for name, value in headers}}
        wsgiref.util.setup_testing_defaults(environ)
        started = []
        body = wsgiref.validate.validator(self.middleware)(environ, lambda *s: started.extend(s))
        try:
            content = b"".join(body)
        finally:
            body.close()
        return int(started[0][:3]), fields_of(started[1]), content


class Asgi(Cases, TestCase):
    Middleware = asgi.RateLimitMiddleware

    async def app(self, scope, receive, send):
        if scope["type"] != "http":
            return await send({"type": "served"})
        self.results.append(scope["ration.result"])
        self.held = scope["ration.hold"]
        await send({"type": "http.response.start", "status": 200,
                    "headers": [(b"content-type", b"text/plain")]})
        self.during_request()
        await send({"type": "http.response.body", "body": b"served"})

    async def teapot(self, scope, receive, send):
        await send({"type": "http.response.start", "status": 418})
        await send({"type": "http.response.body", "body": b""})

    async def header(self, scope, name):
        return dict(scope["headers"]).get(name.encode(), b"").decode() or None

    def test_a_mount_prefix_may_or_may_not_be_part_of_the_path(self):
        self.assertEqual([self.messages(type="http", method="POST", root_path="/api", path=path,
                                        headers=[])[0]["status"]
                          for path in ("/api/login", "/login", "/apilogin")], [200, 429, 200])

    def messages(self, **scope):
        sent = []

        async def send(message):
            sent.append(message)
        asyncio.run(self.middleware(scope, None, send))
        return sent

    def request(self, target, method, peer="192.0.2.1", headers=()):
        path, _, query = target.partition("?")
        start, body = self.messages(
            type="http", method=method, path=unquote(path), query_string=query.encode(),
            client=(peer, 1234) if peer else None,
            headers=[[name.encode(), value.encode()] for name, value in headers])
        fields = fields_of((name.decode(), value.decode()) for name, value in start["headers"])
        return start["status"], fields, body["body"]

    def test_a_websockets_handshake_is_limited_and_the_lifespan_is_not(self):
        self.wrap("1/h", store="memory:")
        self.assertEqual([self.messages(type=kind, path="/", headers=[])[0]["type"]
                          for kind in ("websocket", "websocket", "lifespan")],
                         ["served", "websocket.close", "served"])


if __name__ == "__main__":
    unittest.main()
