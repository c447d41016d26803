"""refund and count, from the access log. tests/gateways has the same behind real gateways."""
import json
import unittest
from pathlib import Path

from harness import Redis, wait_until
from rig import Server, TestCase

POLICIES = """
[policy login]
match = POST /login
limits = 3/h
refund = 2xx, 3xx
[policy probes]
match = GET /*
count = 404
limits = 3/h
penalty = 10h
"""
CLIENT = "192.0.2.7"


def line(request: str, status: int, client: str = CLIENT, more: str = "") -> str:
    return (f'{client} - - [31/Dec/2026:01:00:00 +0000] "{request} HTTP/1.1" {status} 5 "-" "curl"'
            f'{more}\n')


def visit(server: Server, request: str, client: str = CLIENT, **headers: str) -> int:
    method, target = request.split()
    status: int = server.get("/auth", {"X-Forwarded-Method": method, "X-Forwarded-Uri": target,
                                       "X-Forwarded-For": client, **headers}).status
    return status


class LogCase(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.log: Path = self.write("access.log", "")
        self.settings = f"[server]\naccess_log = {self.log}\n"
        self.marks = 0

    def append(self, *lines: str) -> None:
        with self.log.open("a") as log:
            log.write("".join(lines))

    def catch_up(self, *servers: Server) -> None:
        """Lines are applied in order, so a later one that has counted shows that all have."""
        for server in servers:
            self.marks += 1
            client = f"10.0.0.{self.marks}"
            self.assertEqual(visit(server, "GET /mark", client), 204)
            self.append(line("GET /mark", 404, client))
            wait_until(lambda: server.used(client, "probes") == 1, "the log to be read")

    def used(self, server: Server, name: str) -> int:
        self.catch_up(server)
        used: int = server.used(CLIENT, name)
        return used


class Behaviour:
    """On every store."""

    class Cases(LogCase):
        def test_guesses_together_cannot_all_pass_and_a_success_is_refunded(self) -> None:
            server = self.serve(self.settings + POLICIES)
            self.assertEqual([visit(server, "POST /login") for _ in range(5)],
                             [204] * 3 + [429] * 2)
            self.append(*(line("POST /login", status) for status in (429, 429, 401, 302, 200)))
            self.assertEqual(self.used(server, "login"), 1)

        def test_count_takes_nothing_at_first_and_then_refuses_with_its_penalty(self) -> None:
            server = self.serve(self.settings + POLICIES)
            self.assertEqual({visit(server, f"GET /{i}") for i in range(9)}, {204})
            self.append(*(line(f"GET /{i}", 404 if i < 2 else 200) for i in range(8)))
            self.assertEqual(self.used(server, "probes"), 2)
            self.append(line("GET /8", 404))
            self.catch_up(server)
            self.assertEqual(visit(server, "GET /"), 429)
            self.assertGreater(server.call("peek", "probes", CLIENT).json["retry_after"], 3600)

        def test_a_line_counts_once_and_only_for_a_request_that_the_policy_saw(self) -> None:
            self.append(line("GET /a", 404))
            server = self.serve(self.settings + POLICIES)
            for request in "POST /login", "POST /login", "GET /a":
                visit(server, request)
            self.append(line("GET /b", 404), line("GET /a", 404, "192.0.2.8"), line("PUT /a", 404),
                        line("POST /login?x", 200), line("POST /login", 401))
            self.assertEqual((self.used(server, "probes"), self.used(server, "login")), (0, 2))
            self.append(*[line("GET /a", 404), line("POST /login", 200)] * 3)
            self.assertEqual((self.used(server, "probes"), self.used(server, "login")), (1, 1))
            self.assertEqual(server.used("192.0.2.8", "probes"), 0)

        def test_a_redirect_that_the_policy_never_saw_wins_no_refund_for_a_guess(self) -> None:
            server = self.serve(self.settings + POLICIES)
            visit(server, "POST /login")
            self.append(line("POST /login", 301))
            self.assertEqual(self.used(server, "login"), 0)
            self.append(line("POST /login", 301), line("POST /login", 401))
            wait_until(lambda: server.used(CLIENT, "login") == 1, "the guess to be charged")

        def test_two_servers_that_follow_one_log_apply_each_line_once(self) -> None:
            config = self.settings + POLICIES.replace("3/h", "99/h")
            servers = [self.serve(config) for _ in range(2)]
            for turn in range(20):
                visit(servers[turn % 2], "POST /login")
                visit(servers[turn % 3 % 2], "GET /a")
            self.append(*[line("POST /login", 200), line("GET /a", 404)] * 7)
            # Twice: a server that loses a claim pairs its lines again, after the first mark.
            self.catch_up(*servers, *servers)
            self.assertEqual([servers[0].used(CLIENT, name) for name in ("login", "probes")],
                             [13, 7])
            self.append(*[line("GET /a", 200)] * 10, *[line("GET /a", 404)] * 10)
            self.catch_up(*servers, *servers)
            self.assertEqual(servers[0].used(CLIENT, "probes"), 10)


class OnFile(Behaviour.Cases):
    def test_a_request_is_found_however_the_log_spells_it(self) -> None:
        server = self.serve(self.settings + POLICIES.replace("3/h", "99/h"))
        for asked, logged in [("/a%22b", line(r"GET /a\x22b", 404)),
                              ("/c?d", line("GET http://example.com/c?d", 404)),
                              ("/e", line("GET /e", 404, "10.1.1.1", f' "198.51.100.1, {CLIENT}"')),
                              ("/f", json.dumps({"ts": 1798678800.5, "status": 404, "request": {
                                  "remote_ip": CLIENT, "method": "GET", "uri": "/f"}}) + "\n")]:
            before = self.used(server, "probes")
            visit(server, f"GET {asked}")
            self.append(logged)
            self.assertEqual(self.used(server, "probes"), before + 1, logged)

    def test_the_log_is_followed_through_rotation_and_a_reload(self) -> None:
        server = self.serve(self.settings + POLICIES)
        for _ in range(2):
            visit(server, "GET /a")
        self.append(line("GET /a", 404))
        self.log.rename(self.scratch / "access.log.1")
        server.hang_up()
        self.append(line("GET /a", 404))
        self.assertEqual(self.used(server, "probes"), 2)

    def test_a_reload_can_bring_the_log_and_cannot_take_it_away(self) -> None:
        server = self.serve("[policy api]\nlimits = 1/h\n")
        self.assertIn("reloaded", self.reload(server, self.settings + POLICIES))
        self.assertIn("set access_log", self.reload(server, POLICIES))
        self.catch_up(server)

    def test_a_key_from_a_header_needs_the_log_to_show_it(self) -> None:
        keyed = "[policy keys]\nmatch = PUT /*\nkey = header:X-Api-Key\nlimits = 9/h\ncount = 401\n"
        log_format = ('log_format = $remote_addr - - [$time_local] "$request" $status 5 "-" '
                      '"$http_user_agent" key=$http_x_api_key\n')
        server = self.serve(self.settings + log_format + keyed)
        for key in "good", "bad":
            visit(server, "PUT /", **{"X-Api-Key": key})
        self.append(line("PUT /", 401, more=" key=bad"), line("PUT /", 200, more=" key=good"))
        server.wait_for_metric("ration_responses_read_total", 2)
        self.assertEqual([server.used(f"header:{key}", "keys") for key in ("good", "bad")], [0, 1])
        self.assert_does_not_start("$http_x_api_key", self.settings + keyed)

    def assert_does_not_start(self, words: str, config: str) -> None:
        self.assert_fails(words, "serve", "--config", self.write("bad.ini", config),
                          "--listen", "127.0.0.1:0")

    def test_it_does_not_start_without_a_way_to_learn_responses(self) -> None:
        self.assert_does_not_start("access_log", POLICIES)
        self.assert_does_not_start("access_log", "[policy named]\nlimits = 1/h\nrefund = 200\n")
        self.assert_does_not_start("$http_cookie", self.settings + POLICIES + "key = cookie:id\n")
        self.assert_does_not_start("429", self.settings + POLICIES.replace("404", "404, 429"))
        self.assert_does_not_start("No such file", "[server]\naccess_log = no/log\n" + POLICIES)
        for text, words in [('{"ts": 1798678800, "remote_addr": "192.0.2.1"}\n', "lack the status"),
                            ("this is no log\n", "cannot learn responses")]:
            self.write("access.log", text * 9)
            self.assert_does_not_start(words, self.settings + POLICIES)

    def test_it_does_not_start_with_a_match_that_no_gateway_can_serve(self) -> None:
        for setting, words in [("limits = 3 concurrent", "lease"), ("limits = 9 tokens/h", "cost"),
                               ("limits = 1/h\nkey = variable:remote_user", "variable")]:
            self.assert_does_not_start(words, f"[policy a]\nmatch = /*\n{setting}\n")

    def test_a_log_that_is_not_there_yet_is_reported_and_waited_for(self) -> None:
        self.log.unlink()
        server = self.serve(self.settings + POLICIES)
        self.assertIn("not there yet", server.output())
        server.wait_for_metric("ration_access_log_up", 0)
        self.catch_up(server)
        server.wait_for_metric("ration_access_log_up", 1)

    def test_a_named_policy_needs_the_target(self) -> None:
        server = self.serve(self.settings + POLICIES)
        self.assertEqual([server.get("/auth/login").status for _ in range(4)], [204] * 3 + [429])
        self.assertIn("X-Forwarded-Uri", server.output())
        self.assert_error(server.get("/auth/probes"), 400, "invalid", "X-Forwarded-Uri")

    def test_requests_that_the_log_never_shows_take_bounded_memory(self) -> None:
        server = self.serve(self.settings + POLICIES + "[policy long]\nmatch = PUT /*\n"
                            "key = path\nlimits = 1/h\ncount = 404\n")
        client = self.connect(server)
        headers = {"X-Forwarded-Method": "PUT", "X-Forwarded-Uri": "/" + "a" * 3999}
        self.assertEqual({client.ask("GET", "/auth", headers).status for _ in range(5000)}, {204})
        kept = 5000 - server.metrics()["ration_responses_missed_total"]
        self.assertTrue(15 * 2**20 < kept * 4000 < 16 * 2**20, kept)
        self.catch_up(server)

    def test_tiers_shadows_and_other_policies_each_get_their_due(self) -> None:
        self.write("tiers", f"{CLIENT} pro\n")
        server = self.serve(self.settings + "[policy site]\nmatch = /*\nlimits = 9/h\n" + """
[policy trial]
match = POST /login
limits = 1/h
refund = 2xx
shadow = true
[policy wrong]
match = POST /login
limits = 1/h
tier.pro = 9/day
tiers = tiers
count = 401
""" + POLICIES)
        self.assertEqual([visit(server, "POST /login") for _ in range(3)], [204] * 3)
        self.append(*(line("POST /login", status) for status in (401, 200, 401)))
        self.catch_up(server)
        self.assertEqual([server.used(CLIENT, name) for name in ("site", "trial", "login")],
                         [3, 1, 2])
        self.assertEqual(server.call("peek", "wrong", CLIENT, tier="pro").json["used"], 2)


class OnRedis(Behaviour.Cases):
    def setUp(self) -> None:
        super().setUp()
        self.store = f"{self.enterContext(Redis()).url}?timeout=1min"


if __name__ == "__main__":
    unittest.main()
