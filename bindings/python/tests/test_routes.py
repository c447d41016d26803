"""Limits by route and by user, alike in Flask, Django and FastAPI, under several workers."""
import contextlib
import tempfile
import unittest
from pathlib import Path

import django
import harness
from python_harness import ration
from servers import at_once, serving


class Cases:
    """A subclass names its `server` and its `module` in shop/."""

    options = ()
    environment = {}
    prefix = ""

    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ration-")))
        cls.store = f"file:{cls.folder}/store"
        cls.client = stack.enter_context(serving(
            cls.server, f"shop.{cls.module}:app", cls.folder, cls.store, *cls.options,
            **cls.environment))

    def ask(self, route, user="alice", **options):
        return self.client.ask("POST", f"{self.prefix}/{route}", X_User=user, **options)

    def statuses(self, route, times, **options):
        return [self.ask(route, **options).status for _ in range(times)]

    def wait_for_count(self, policy, used, user="alice"):
        """The response may reach the client before the server has finished its request."""
        limiter = ration.Limiter(self.store, policies={
            "guess": {"limits": "2/h"}, "probe": {"limits": "2/h"},
            "export": {"limits": "1 concurrent lease=1h"}})
        harness.wait_until(lambda: limiter.policy(policy, f"app:{user}").peek().used == used)

    def test_one_user_on_many_addresses_gets_exactly_the_limit(self):
        answers = at_once(lambda n: self.ask("search", client=f"192.0.2.{n}"), 30)
        self.assertEqual(sorted(answer.status for answer in answers), [200] * 20 + [429] * 10)
        self.assertEqual(sorted(int(answer.headers["RateLimit"].split(";")[1][len("r="):])
                                for answer in answers if answer.status == 200), list(range(20)))
        self.assertEqual(self.ask("search", "bob").status, 200)

    def test_a_request_without_a_user_counts_by_its_address(self):
        self.assertEqual(self.statuses("first", 3, user=None), [200, 200, 429])
        self.assertEqual(self.ask("first", None, client="192.0.2.8").status, 200)
        self.assertEqual(self.ask("first", "192.0.2.7").status, 200)

    def test_routes_with_one_rule_count_apart_unless_a_policy_joins_them(self):
        for route in "first", "second", "third":
            self.assertEqual(self.statuses(route, 3), [200, 200, 429], route)
        self.assertEqual([self.ask(route).status for route in ("joined", "joined-too", "joined")],
                         [200, 200, 429])

    def test_stacked_limits_report_the_one_that_binds_in_one_set_of_fields(self):
        for status, left in (200, 1), (200, 0), (429, 0):
            answer = self.ask("stacked")
            [remaining] = answer.headers.get_all("RateLimit")
            [quotas] = answer.headers.get_all("RateLimit-Policy")
            self.assertEqual(answer.status, status)
            self.assertRegex(remaining, rf'^"2-h-\w+";r={left};')
            self.assertRegex(quotas, "q=9;.*q=2;")
            self.assertEqual("q=50;" in quotas, "WRAPPED" in self.environment)
        self.assertEqual(len(answer.headers.get_all("Retry-After")), 1)

    def test_a_user_and_a_team_with_one_id_and_one_rule_count_apart(self):
        self.assertEqual(self.statuses("team", 3, user="7", X_Team="7"), [200, 200, 429])

    def test_a_limit_that_meets_a_request_twice_charges_it_once(self):
        self.assertEqual(self.statuses("twice", 3), [200, 200, 429])

    def test_cost_and_skip(self):
        self.assertEqual([self.ask("costly", X_Cost=cost).status for cost in "6 6 11 4 0".split()],
                         [200, 429, 413, 200, 200])
        skipped = self.ask("costly", X_Staff="yes")
        self.assertEqual((skipped.status, skipped.headers["RateLimit"]), (200, None))

    def test_a_tier_and_one_that_does_not_exist(self):
        self.assertEqual(self.statuses("plan", 2), [200, 429])
        self.assertEqual(self.statuses("plan", 3, X_Plan="pro"), [200, 200, 429])
        self.assertEqual(self.ask("plan", "bob", X_Plan="gold").status, 500)

    def test_a_refusal_may_be_the_applications_own_and_has_its_cors_fields(self):
        _, own = (self.ask("own", Origin="https://shop.example") for _ in "12")
        *_, usual = (self.ask("third", "eve", Origin="https://shop.example") for _ in "123")
        self.assertEqual(own.body, b"alice has used 1")
        for answer in own, usual:
            self.assertEqual((answer.status, answer.headers["Access-Control-Allow-Origin"]),
                             (429, "*"))
            self.assertGreater(int(answer.headers["Retry-After"]), 0)

    def test_a_refused_error_in_the_handler_is_a_429(self):
        passed, refused = (self.ask("inner") for _ in "12")
        self.assertEqual((passed.status, refused.status), (200, 429))
        self.assertEqual(refused.headers["RateLimit-Policy"], '"default";q=1;w=3600')
        self.assertGreater(int(refused.headers["Retry-After"]), 0)

    def test_a_policy_refunds_by_the_response(self):
        for status, used in (200, 0), (200, 0), (200, 0), (401, 1), (401, 2):
            self.assertEqual(self.ask("guess", X_Wish=str(status)).status, status)
            self.wait_for_count("guess", used)
        self.assertEqual(self.ask("guess").status, 429)

    def test_a_policy_counts_by_the_response_also_if_the_handler_raises(self):
        for wish, status, used in ("200", 200, 0), ("missing", 404, 1), ("crash", 500, 2):
            self.assertEqual(self.ask("probe", X_Wish=wish).status, status)
            self.wait_for_count("probe", used)
        self.assertEqual(self.ask("probe").status, 429)

    def test_a_lease_is_freed_however_the_handler_ends(self):
        for wish, status in ("200", 200), ("missing", 404), ("crash", 500):
            self.assertEqual(self.ask("export", "bob", X_Wish=wish).status, status)
            self.wait_for_count("export", 0, "bob")


class Streams(Cases):
    def test_a_lease_lasts_until_the_stream_ends_or_the_client_hangs_up(self):
        for hangs_up in True, False:
            with self.client.open("POST", f"{self.prefix}/export", X_User="alice",
                                  X_Wish="stream") as response:
                self.assertEqual(response.read(3), b"...")
                self.assertEqual(self.ask("export").status, 429)
                if not hangs_up:
                    (self.folder / "end-of-stream").touch()
                    response.read()
            self.wait_for_count("export", 0)


class Mounted:
    """The whole application is behind middleware too, and mounted at /api."""

    def test_a_pattern_matches_with_and_without_the_prefix(self):
        for route in "with", "without":
            self.assertEqual(self.statuses(route, 3), [200, 200, 429], route)


class OnGunicornAtApi(Mounted):
    environment = {"WRAPPED": "", "SCRIPT_NAME": "/api"}
    options = ["--preload"]
    prefix = "/api"


class OnUvicornAtApi(Mounted):
    environment = {"WRAPPED": ""}
    options = ["--root-path=/api"]


class Flask(Streams, unittest.TestCase):
    server, module = "gunicorn", "on_flask"


class MountedFlask(OnGunicornAtApi, Flask):
    pass


class Django(Streams, unittest.TestCase):
    server, module = "gunicorn", "on_django"


class MountedDjango(OnGunicornAtApi, Django):
    pass


# Before 5.0, Django never notices a hang-up under ASGI.
class AsyncDjango(Streams if django.VERSION >= (5,) else Cases, unittest.TestCase):
    server, module = "uvicorn", "on_django"


class FastApi(Streams, unittest.TestCase):
    server, module = "uvicorn", "on_fastapi"


class MountedFastApi(OnUvicornAtApi, FastApi):
    pass


if __name__ == "__main__":
    unittest.main()
