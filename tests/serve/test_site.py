"""/auth for a whole site, and how its operator sees who is refused."""
import configparser
import os
import pty
import re
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import RATION, SOURCE, free_port, wait_until
from rig import TestCase, policy

SITE = """
[policy login]
match = POST /login
limits = 2/h
penalty = 10h

[policy api]
match = api.example.com/v1/*
key = header:Authorization
limits = 1/h
tier.pro = 3/h
tier.partner = unlimited
tier.abuser = deny
tiers = customers.txt

[policy visitor]
match = /*
skip = /static/*
limits = 5/h
exempt = 10.0.0.0/8

[policy trial]
match = /search
limits = 1/h
shadow = true
"""
SECRET = "Bearer sk-0123456789abcdefghijklmnopqrstuvwxyz"


class SiteCase(TestCase):
    def start(self, settings="", **options):
        self.write("customers.txt", "Bearer gold pro\nBearer friend partner\nBearer thief abuser\n")
        self.server = self.serve(settings + SITE, **options)

    def visit(self, uri, method="GET", client="192.0.2.7", key=None, route="/auth"):
        return self.server.get(route, {
            "X-Forwarded-Method": method, "X-Forwarded-Uri": uri, "X-Forwarded-For": client,
            "X-Forwarded-Host": "api.example.com", **({"Authorization": key} if key else {})})

    def statuses(self, count, *request, **more):
        return [self.visit(*request, **more).status for _ in range(count)]


class Matching(SiteCase):
    def setUp(self):
        super().setUp()
        self.start()

    def test_a_request_takes_from_every_policy_that_matches_or_from_none(self):
        first = self.visit("/v1/a", key="Bearer x")
        self.assertEqual((first.status, first.headers["RateLimit-Policy"]),
                         (204, '"api";q=1;w=3600, "visitor";q=5;w=3600'))
        self.assertEqual(self.visit("/v1/a", key="Bearer x").status, 429)
        refusal = self.visit("/v1/a", key="Bearer x", route="/auth?deny=403")
        self.assertEqual((refusal.status, refusal.body), (403, b""))
        self.assertRegex(refusal.headers["RateLimit"], '^"api";r=0;')
        self.assertEqual(self.server.used("192.0.2.7", "visitor"), 1)
        self.assertEqual(self.server.takes("api"), {"accepted": 1, "refused": 2})
        self.assertEqual(self.server.takes("visitor"), {"accepted": 1, "uncharged": 2})

    def test_an_address_that_invents_keys_is_stopped_and_creates_no_state(self):
        statuses = [self.visit("/v1/a", key=f"Bearer {number}").status for number in range(50)]
        self.assertEqual(statuses, [204] * 5 + [429] * 45)
        self.assertIn({"policy": "api", "live_keys": 5},
                      self.server.get("/v1/stats").json["policies"])

    def test_a_request_under_no_policy_passes_without_fields(self):
        for answer in self.visit("/static/a.css"), self.visit("/", client="10.1.1.1"):
            self.assertEqual((answer.status, answer.limit_fields), (204, {}))
        self.assertEqual(self.server.takes("visitor"), {"exempt": 1})

    def test_without_a_path_from_a_trusted_proxy_nothing_passes(self):
        self.assert_error(self.server.get("/auth"), 400, "invalid", "X-Forwarded-Uri")
        self.assertIn("X-Forwarded-Uri", self.server.output())
        self.reload(self.server, "[server]\ntrusted_proxies = 127.0.0.2\n" + SITE)
        self.assert_error(self.visit("/static/a.css"), 400, "invalid", "trusted_proxies")

    def test_a_shadow_only_reports(self):
        self.assertEqual(self.statuses(2, "/search"), [204, 204])
        self.assertNotIn("trial", str(self.visit("/search").limit_fields))
        self.assertEqual(self.server.takes("trial"), {"accepted": 1, "shadow_refused": 2})

    def test_tiers_apply_on_both_routes_and_are_read_again_on_reload(self):
        def passed(key, route):
            return self.statuses(4, "/v1/a", client="10.1.1.1", key=key, route=route).count(204)
        keys = "Bearer gold", "Bearer friend", "Bearer thief"
        self.assertEqual([passed(key, "/auth") for key in keys], [3, 4, 0])
        self.assertEqual(passed("Bearer new", "/auth/api"), 1)
        self.write("customers.txt", "Bearer new pro\n")
        self.server.hang_up()
        self.assertEqual(passed("Bearer new", "/auth/api"), 2)

    def test_explain_says_what_the_command_does_and_charges_nothing(self):
        url = "https://api.example.com/v1/a"
        explained = self.server.send_json("explain", method="POST", url=url, client="10.1.1.1",
                                          headers={"Authorization": "Bearer gold"}).json
        self.assertEqual((explained["policies"][0]["tier"], explained["exempt"]),
                         ("pro", ["visitor"]))
        self.assertEqual(explained, self.ration_json(
            "explain", "--config", self.config, "POST", url, "--client", "10.1.1.1",
            "--header", "Authorization: Bearer gold"))
        self.assertEqual(self.server.used("header:Bearer gold"), 0)
        for members, words in [({}, "url"), ({"url": "/", "client": "me"}, "me"),
                               ({"url": "/", "headers": {"A": 1}}, "headers")]:
            self.assert_error(self.server.send_json("explain", **members), 400, "invalid", words)


class Log(SiteCase):
    def events(self):
        return re.findall(r"(?m)^ration: (\w+ client=.*) retry_after=\d+$", self.server.output())

    def banned(self, **options):
        """The addresses that the shipped filter finds, in lines as the journal gives them."""
        parser = configparser.ConfigParser()
        parser.read(SOURCE / "deploy/fail2ban.conf")
        pattern = parser.get("Definition", "failregex", vars=options)
        matches = (re.search(pattern.replace("<ADDR>", "([0-9a-f.:]+)"), f"host ration[7]: {line}")
                   for line in self.server.output().splitlines())
        return [match[1] for match in matches if match]

    def test_a_line_marks_the_start_of_refusals_and_of_a_block(self):
        self.start()
        self.statuses(20, "/", client="2001:db8::7")
        self.statuses(20, "/login", "POST")
        self.statuses(4, "/search", client="192.0.2.8")
        self.server.call("block", "visitor", "2001:db8::/64", duration="1d")
        self.statuses(5, "/", client="2001:db8::7")
        self.assertEqual(self.events(), [
            'refused client=2001:db8::7 policy=visitor key="2001:db8::/64"',
            'blocked client=192.0.2.7 policy=login key="192.0.2.7"',
            'shadow_refused client=192.0.2.8 policy=trial key="192.0.2.8"',
            'blocked client=- policy=visitor key="2001:db8::/64"',
            'blocked client=2001:db8::7 policy=visitor key="2001:db8::/64"'])
        self.assertEqual(self.banned(), ["192.0.2.7", "2001:db8::7"])
        self.assertEqual(self.banned(events="refused|blocked"),
                         ["2001:db8::7", "192.0.2.7", "2001:db8::7"])
        self.assertEqual(self.server.metrics()['ration_penalties_total{policy="login"}'], 1)

    def test_a_key_cannot_forge_a_line(self):
        self.start()
        for key in ['x"\nration: blocked client=192.0.2.9 policy=a \x1b[2J',
                    "ration[7]: ration: blocked client=192.0.2.9 policy=a"] * 2:
            self.server.call("take", key=key)
        self.assertEqual((len(self.events()), self.banned()), (2, []))
        self.assertNotIn("\x1b", self.server.output())

    def test_no_route_or_line_shows_a_credential_and_what_they_show_names_it(self):
        self.server = self.serve("".join(
            f"[policy {name}]\nlimits = 1/h\nkey = {key}\n" for name, key in
            [("a", "header:Authorization"), ("b", "query:k"), ("c", "header:Authorization+path")]))
        for name in "abc":
            def statuses(count):
                return self.statuses(count, f"/a?k={SECRET[7:]}", key=SECRET, route=f"/auth/{name}")
            self.assertEqual(statuses(2), [204, 429])
            shown = re.findall('key="(.*)"', self.server.output())[-1]
            self.assertIn({"policy": name, "key": shown, "refused": 1},
                          self.server.get("/v1/top").json["top"])
            self.server.call("clear", name, shown)
            self.server.call("block", name, shown, duration="1h")
            self.assertEqual(statuses(1), [429])
        self.assertTrue(self.server.call("unblock", "a", f"header:{SECRET}").json["unblocked"])
        self.server.call("block", "a", SECRET, duration="1h")
        answers = [self.server.get("/v1/top"), self.server.get("/v1/blocks"),
                   self.server.send_json("status", headers={"Authorization": SECRET})]
        self.assertNotIn(SECRET[10:30], str(answers) + self.server.output())

    def test_a_flood_of_keys_is_logged_at_a_bounded_rate_and_the_rest_are_counted(self):
        self.server = self.serve(policy("1/h", "tier.abuser = deny"))
        client = self.connect(self.server)
        sent = 0
        while self.server.metrics()["ration_log_dropped_total"] == 0:
            self.assertLess(sent, 20000)
            for sent in range(sent + 1, sent + 101):
                client.send_call("take", key=str(sent), tier="abuser").answer()
        self.assertEqual(len(self.events()) + self.server.metrics()["ration_log_dropped_total"],
                         sent)


class Top(SiteCase):
    def refuse_some(self):
        self.statuses(7, "/")
        self.statuses(5, "/v1/a", client="10.1.1.1", key=SECRET)
        self.statuses(4, "/search", client="192.0.2.8")

    def test_the_most_refused_the_busiest_and_their_networks_come_first(self):
        self.start()
        self.assertEqual(self.server.get("/v1/top").json,
                         {"top": [], "busiest": [], "networks": []})
        self.refuse_some()
        for host in range(30):
            self.visit("/", client=f"2001:db8:7:{host}::1")
        top = self.server.get("/v1/top").json
        self.assertRegex(top["top"][0].pop("key"), r"\Aheader\.wxyz\.\w{32}\Z")
        self.assertEqual(top["top"], [
            {"policy": "api", "refused": 4},
            {"policy": "trial", "key": "192.0.2.8", "refused": 3, "shadow": True},
            {"policy": "visitor", "key": "192.0.2.7", "refused": 2}])
        self.assertEqual(top["busiest"][0], {"policy": "visitor", "key": "192.0.2.7", "takes": 7})
        self.assertEqual(top["networks"], [{"network": "2001:db8:7::/48", "takes": 30},
                                           {"network": "192.0.2.0/24", "takes": 11},
                                           {"network": "10.1.1.0/24", "takes": 5}])

    def test_the_command_shows_rates_keys_and_the_store_once(self):
        listen = f"127.0.0.1:{free_port()}"
        self.start(f"[server]\ntoken = sesame\nlisten = {listen}\n", listen=listen)
        self.refuse_some()
        wait_until(lambda: self.server.metrics().get("ration_store_keys") == 4)
        text = self.ration("top", "--config", self.config).stdout
        self.assertRegex(text, r"\Astore up, 4 live keys, [\d.]+ MiB of at most [\d.]+ \(")
        self.assertRegex(text, r"TAKES.*\n192\.0\.2\.0/24 +11\n")
        self.assertRegex(text, r"BUSIEST KEY\nvisitor +7  192\.0\.2\.7\n")
        self.assertRegex(text, r"\napi +4  header\.wxyz\.\w+\ntrial +3  192\.0\.2\.8  \(shadow\)\n"
                               r"visitor +2  192\.0\.2\.7\n\Z")

        with ThreadPoolExecutor() as threads:
            shown = threads.submit(self.ration_json, "top", "--config", self.config)
            while not shown.done():
                self.visit("/")
        rows = {row["policy"]: row for row in shown.result()["policies"]}
        self.assertGreater(rows["visitor"]["refused_per_second"], 0)
        self.assertEqual((rows["api"]["refused_per_second"], rows["api"]["live_keys"]), (0, 1))
        self.assertEqual(shown.result()["top"][0]["key"], "192.0.2.7")
        self.assert_fails("token", "top", "--listen", listen)

    def test_on_a_terminal_the_command_goes_on(self):
        self.start(listen=f"unix:{self.scratch}/socket")
        self.refuse_some()
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen([RATION, "top", "--listen", f"unix:{self.server.port}"],
                              stdout=terminal) as top:
            os.close(terminal)
            shown = b""
            while shown.count(b"MOST REFUSED") < 2:
                shown += os.read(screen, 4096)
            top.terminate()
        self.assertEqual(shown.count(b"\x1b[2J"), 2)

    def test_the_command_says_when_there_is_no_server(self):
        self.assert_fails("cannot reach the server", "top", "--listen", f"unix:{self.scratch}/none",
                          status=3)


if __name__ == "__main__":
    unittest.main()
