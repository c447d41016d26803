"""/envoy/ and deploy/envoy.yaml, through a stand-in for Envoy's HTTP ext_authz filter.

Envoy itself is not run. The stand-in does what the filter's source does with the settings in the
file: which headers go into the check, what lets a request pass, and what the visitor is shown.
"""
import re
import unittest
from typing import Any

import yaml

from harness import SOURCE
from rig import Server, TestCase, ask

Headers = dict[str, str]

SITE = """
[server]
trusted_proxies = 127.0.0.1
[policy login]
match = POST shop.example/login
limits = 2/h
[policy search]
match = /?s=*
key = cookie:session
limits = 1/h
[policy site]
match = /*
limits = 5/h
"""


class StandIn:
    def __init__(self, server: Server) -> None:
        file = yaml.safe_load((SOURCE / "deploy/envoy.yaml").read_text())
        listener, = file["static_resources"]["listeners"]
        self.manager = listener["filter_chains"][0]["filters"][0]["typed_config"]
        self.filter = self.manager["http_filters"][0]["typed_config"]
        self.server = server

    @staticmethod
    def matches(name: str, matchers: list[dict[str, Any]]) -> bool:
        return any(name.startswith(each["prefix"]) if "prefix" in each
                   else re.fullmatch(each["safe_regex"]["regex"], name) for each in matchers)

    def visit(self, target: str, method: str = "GET", client: str = "192.0.2.7",
              **given: str) -> tuple[int, Headers]:
        """What the visitor gets, if the site itself answers 201."""
        headers = {"host": "shop.example", **{n.replace("_", "-"): v for n, v in given.items()}}
        if self.manager["use_remote_address"]:
            hops = [headers.get("x-forwarded-for"), client]
            headers["x-forwarded-for"] = ",".join(filter(None, hops))
        check = {name.title(): value for name, value in headers.items()
                 if name in ("host", "authorization")
                 or self.matches(name, self.filter["allowed_headers"]["patterns"])}
        service = self.filter["http_service"]
        answer = ask(self.server.port, method, service["path_prefix"] + target,
                     {**check, "Content-Length": 0})
        fields = {name.lower(): value for name, value in answer.headers.items()}
        if answer.status == 200:
            passed_on = service["authorization_response"]["allowed_client_headers_on_success"]
            return 201, {name: value for name, value in fields.items()
                         if self.matches(name, passed_on["patterns"])}
        if answer.status >= 500:
            return 201 if self.filter["failure_mode_allow"] else 503, {}
        return answer.status, fields


class Envoy(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.server = self.serve(SITE)
        self.envoy = StandIn(self.server)

    def statuses(self, count: int, target: str, method: str = "GET", **more: str) -> list[int]:
        return [self.envoy.visit(target, method, **more)[0] for _ in range(count)]

    def test_a_visitor_passes_with_the_fields_and_is_then_refused(self) -> None:
        self.assertEqual(self.envoy.visit("/"), (201, {"ratelimit": '"site";r=4;t=3600',
                                                       "ratelimit-policy": '"site";q=5;w=3600'}))
        self.assertEqual(self.statuses(4, "/a?deny=200"), [201] * 4)
        status, fields = self.envoy.visit("/?deny=403")
        self.assertEqual(status, 429)
        self.assertIn("retry-after", fields)
        self.assertEqual(self.statuses(1, "/", client="192.0.2.8"), [201])

    def test_the_method_host_query_and_cookie_are_the_visitors(self) -> None:
        self.assertEqual(self.statuses(3, "/login", "POST"), [201, 201, 429])
        self.assertEqual(self.statuses(1, "/login"), [201])
        self.assertEqual(self.statuses(1, "/login", "POST", host="other.example"), [201])
        self.assertEqual([self.envoy.visit("/?s=a", client=f"192.0.2.{i}", cookie="session=a")[0]
                          for i in (1, 2)], [201, 429])

    def test_no_header_of_a_visitor_passes_for_the_gateways(self) -> None:
        forged = {"x_forwarded_uri": "/", "x_forwarded_host": "a", "x_forwarded_method": "GET",
                  "x_forwarded_for": "198.51.100.1"}
        self.assertEqual(self.statuses(3, "/login", "POST", **forged), [201, 201, 429])
        self.assertEqual(self.server.used("192.0.2.7", "login"), 2)

    def test_every_target_is_counted_and_none_reaches_another_route(self) -> None:
        for method, target in [("POST", "/../v1/clear"), ("GET", "/../healthz"), ("HEAD", "//"),
                               ("GET", "/auth/login")]:
            self.assertEqual(self.statuses(1, target, method), [201])
        self.assertEqual(self.statuses(1, "/", upgrade="websocket", connection="upgrade"), [201])
        self.assertEqual(self.server.used("192.0.2.7", "site"), 5)
        self.assertEqual(self.statuses(1, "*", "OPTIONS"), [429])

    def test_an_envoy_that_is_not_trusted_is_told_so_and_shares_no_budget(self) -> None:
        self.assert_error(self.server.get("/envoy/", source="127.0.0.2"),
                          400, "invalid", "trusted_proxies")
        self.assertEqual(self.server.takes("site"), {})


if __name__ == "__main__":
    unittest.main()
