"""ration replay with a policy file, and --match."""
import json
import unittest

from logs import ReplayCase, line, log

A, B = "192.0.2.1", "192.0.2.2"


def visits(*requests):
    return "".join(line(client, second, request=request) for client, second, request in requests)


def caddy(*header_sets):
    return "".join(json.dumps({"ts": 1709251080, "request": {
        "remote_ip": A, "method": "GET", "host": "api.example", "uri": "/v1/x?user=1",
        "headers": {name: [value] for name, value in headers.items()}}}) + "\n"
        for headers in header_sets)


class Site(ReplayCase):
    def site(self, policies, content, *options):
        """The totals, and each policy's, as accepted and refused."""
        self.write("site.ini", policies)
        self.summary = self.replay(content, "--config", "site.ini", *options)
        rows = [{**self.summary, "policy": ""}, *self.summary["policies"]]
        return {row["policy"]: (row["accepted"], row["refused"]) for row in rows}

    def test_policies_that_match_pass_together_or_not_at_all(self):
        policies = ("[policy login]\nmatch = POST /login\nlimits = 1/h\n"
                    "[policy visitor]\nmatch = /*\nskip = /static/*\nlimits = 3/h\n")
        content = visits(*[(A, 0, "POST /login")] * 3, *[(A, 1, "GET /")] * 3,
                         (A, 2, "GET /static/a.css"), (B, 2, "POST //x/../%6Cogin/?next=/"))
        self.assertEqual(self.site(policies, content),
                         {"": (5, 3), "login": (2, 2), "visitor": (6, 1)})
        self.assertEqual(self.summary["policies"][0], {
            "policy": "login", "requests": 4, "accepted": 2, "refused": 2, "exempt": 0, "keys": 2,
            "shadow": False})
        self.assertIn("""
 accepted   refused      keys  policy
        2         2         2  login
        6         1         2  visitor
""", self.ration("replay", "--config", "site.ini", "log").stdout)

    def test_a_penalty_runs_by_the_time_of_the_log(self):
        policies = "[policy p]\nmatch = /*\nlimits = 1/min\npenalty = 10m\n"
        content = log((A, 601), (A, 0), (A, 1), (A, 120), (A, 600))
        self.assertEqual(self.site(policies, content)["p"], (2, 3))

    def test_a_refund_follows_the_status_in_the_log(self):
        policies = "[policy p]\nmatch = /*\nlimits = 2/h\nrefund = 2xx, 3xx\n"
        content = "".join(line(A, second, status=status) for second, status
                          in enumerate([200, 302, 401, 200, 401, 200, 401]))
        self.assertEqual(self.site(policies, content)["p"], (5, 2))

    def test_count_refuses_once_its_statuses_have_used_up_the_limit(self):
        policies = "[policy p]\nmatch = /*\nlimits = 2/min\ncount = 404\npenalty = 1h\n"
        content = "".join(line(A, second, status=status) for second, status in (
            (0, 200), (1, 200), (2, 404), (3, 200), (4, 404), (5, 200), (600, 200), (4000, 200)))
        self.assertEqual(self.site(policies, content)["p"], (6, 2))
        self.assertEqual(self.counts(content, "--config=site.ini", "--policy=p"), [6, 2, 0, 1])

    def test_cookies_networks_queries_and_agents(self):
        policies = ("[server]\ntrusted_proxies = 2\n"
                    "[policy search]\nmatch = /?s=*\nkey = cookie:session\nlimits = 1/h\n"
                    '[policy bots]\nmatch = /*\nmatch_header = User-Agent: *bot*\n'
                    "ipv4_prefix = 24\nlimits = 1/h\n")
        hits = [(A, "/?s=1", "x", "Lynx"), (B, "/?s=2", "x", "Lynx"), (B, "/", "x", "Lynx"),
                (A, "/?s=1", "y", "a bot"), (B, "/", "y", "a bot"), ("192.0.3.1", "/", "y", "bot")]
        for variable, cookie in ("$http_cookie", "a=1; session={}"), ("$cookie_session", "{}"):
            given = f'$remote_addr $msec $request_uri "{variable}" "$http_user_agent"'
            content = "".join(
                f'10.9.9.9, {client}, 203.0.113.1, 203.0.113.2 1709251080 {target} '
                f'"{cookie.format(session)}" "{agent}"\n'
                for client, target, session, agent in hits)
            self.assertEqual(self.site(policies, content, "--format", given),
                             {"": (4, 2), "search": (2, 1), "bots": (2, 1)})

    def test_it_names_the_status_cookie_agent_or_query_that_a_log_lacks(self):
        policies = "".join(f"[policy {name}]\nmatch = /*, /?s=*\n{setting}\nlimits = 1/h\n"
                           for name, setting in (("a", "count = 404"), ("b", "key = cookie:id"),
                                                 ("c", "match_header = User-Agent: *bot*")))
        options = "--format", "$remote_addr $msec $request_method $uri"
        content = f"{A} 1709251080 GET /\n"
        self.assertEqual(self.site(policies, content, *options), {"": (1, 0)})
        self.assertEqual([row["cause"] for row in self.summary["left_out"]],
                         ["the log has no status", "the log has no id cookie",
                          "the log has no User-Agent header"])
        self.assertIn("the log has no queries", self.notes(content, "--config=site.ini", *options))

    def test_it_says_when_a_proxy_stands_in_for_its_clients(self):
        self.write("p.ini", f"[server]\ntrusted_proxies = {A}\naddress_header = X-Real-IP\n"
                            "[policy p]\nmatch = /*\nlimits = 1/h\n")
        self.assertIn("has no X-Real-IP header, so 1 ", self.notes(line(A, 0), "--config=p.ini"))
        self.assertIn("its X-Real-IP cannot be read",
                      self.notes(caddy({"X-Real-Ip": "nobody"}), "--config=p.ini"))

    def test_figures_stay_exact_when_clients_and_keys_move_to_temporary_files(self):
        policies = "[policy p]\nmatch = /*\nlimits = 1/h\n"
        rest = line("", 0)
        crowd = "".join(f"20.{i >> 16}.{i >> 8 & 255}.{i & 255}{rest}" for i in range(70000))
        self.assertEqual(self.site(policies, log((B, 0), (A, 0)) + crowd + log((A, 0), (B, 0))),
                         {"": (70002, 2), "p": (70002, 2)})
        self.assertEqual((self.summary["clients"], self.summary["policies"][0]["keys"]),
                         (70002, 70002))
        self.assertEqual(self.summary["most_refused"],
                         [{"client": client, "accepted": 1, "refused": 1} for client in (B, A)])

    def test_tiers_apply(self):
        self.write("customers.txt", f"{A} pro\n{B} abuser\n192.0.2.3 partner\n")
        policies = ("[policy p]\nmatch = /*\nlimits = 1/h\ntier.pro = 3/h\ntier.abuser = deny\n"
                    "tier.partner = unlimited\ntiers = customers.txt\n")
        self.site(policies, log(*[(f"192.0.2.{client}", 0) for client in range(1, 5)] * 4))
        self.assertEqual({row["client"]: row["refused"] for row in self.summary["most_refused"]},
                         {A: 1, B: 4, "192.0.2.4": 3})

    def test_a_shadow_only_reports_and_the_exempt_are_accepted(self):
        policies = (f"[policy trial]\nmatch = /*\nlimits = 1/h\nshadow = on\nexempt = {B}\n"
                    f"[policy real]\nmatch = /*\nlimits = 2/h\nexempt = {B}\n")
        self.assertEqual(self.site(policies, log(*[(A, 0), (B, 0)] * 3)),
                         {"": (5, 1), "trial": (4, 2), "real": (5, 1)})
        self.assertEqual(self.summary["exempt"], 3)

    def test_a_policy_whose_key_the_log_lacks_is_named_and_left_out(self):
        policies = "".join(f"[policy {name}]\nmatch = /*\nkey = {key}\nlimits = 1/h\n"
                           for name, key in (("api", "ip+header:X-Key"), ("vhost", "host"),
                                             ("page", "method+path+query:n")))
        content = visits((A, 0, "GET /?n=1"), (B, 0, "GET /?n=1"), (A, 0, "GET /?n=2"))
        self.assertEqual(self.site(policies + "[policy jobs]\nlimits = 3 concurrent\n", content),
                         {"": (2, 1), "page": (2, 1)})
        self.assertEqual(self.summary["left_out"], [
            {"policy": "api", "cause": "the log has no X-Key header"},
            {"policy": "vhost", "cause": "the log has no host (give --host NAME)"},
            {"policy": "jobs", "cause": "it has no match"}])
        self.assertIn("policy api is left out", self.notes(content, "--config", "site.ini"))

    def test_a_header_that_the_log_holds_is_a_key(self):
        policies = "[policy api]\nmatch = /*\nkey = header:X-Api-Key\nlimits = 1/h\n"
        keys = ["one", "two", "one", None, None]
        logs = {
            (): caddy(*[{"X-Api-Key": key} if key else {} for key in keys]),
            ("--format", '$remote_addr $msec $request_uri "$http_x_api_key"'):
                "".join(f'{A} 1709251080 / "{key or "-"}"\n' for key in keys),
        }
        for options, content in logs.items():
            self.assertEqual(self.site(policies, content, *options)["api"], (3, 2))

    def test_the_agent_of_a_combined_line_is_a_header(self):
        policies = "[policy bots]\nmatch = /*\nkey = header:User-Agent\nlimits = 1/h\n"
        content = line(A, 0, rest=' "-" "Bot \\"1\\""') + line(B, 0, rest=' "-" "Bot \\"1\\"" 7ms')
        self.assertEqual(self.site(policies, content)["bots"], (1, 1))

    def test_masked_credentials_are_no_key(self):
        policies = "[policy api]\nmatch = /*\nkey = header:Authorization\nlimits = 1/h\n"
        masked = caddy(*[{"Authorization": "REDACTED"}] * 2)
        self.assertEqual(self.site(policies, masked), {"": (2, 0)})
        self.assertIn("left out for 2 requests",
                      self.notes(masked + caddy({"Authorization": "a"}), "--config", "site.ini"))

    def test_the_address_header_names_the_client(self):
        policies = (f"[server]\ntrusted_proxies = {A}\naddress_header = CF-Connecting-IP\n"
                    "[policy p]\nmatch = /*\nlimits = 1/h\n")
        content = caddy(*[{"Cf-Connecting-Ip": f"198.51.100.{last}"} for last in (1, 2, 2)])
        self.assertEqual(self.site(policies, content)["p"], (2, 1))
        self.assertEqual(self.summary["most_refused"][0]["client"], "198.51.100.2")

    def test_it_says_when_a_pattern_fits_for_want_of_a_host_or_a_method(self):
        policies = "[policy api]\nmatch = api.example/*\nlimits = 1/h\n"
        content = log((A, 0), (A, 0))
        self.assertEqual(self.site(policies, content, "--host", "api.example")["api"], (1, 1))
        self.assertEqual(self.site(policies, content, "--host", "www.example")["api"], (0, 0))
        self.assertIn("names no host", self.notes(content, "--config", "site.ini"))
        self.assertEqual(self.notes(content, "1/h", "--match", "GET /"), "")
        self.assertIn("names no method", self.notes(f"{A} 1709251080 /", "1/h", "--match=POST /",
                                                    "--format=$remote_addr $msec $uri"))

    def test_a_request_with_many_values_for_a_key_counts_once(self):
        policies = "[policy p]\nmatch = /*\nkey = query:k\nlimits = 1/h\n"
        content = visits((A, 0, "GET /?k=1&k=2"), (A, 1, "GET /?k=3&k=2"),
                         (A, 2, "GET /?" + "&".join(f"k=x{value}" for value in range(50))))
        self.assertEqual(self.site(policies, content), {"": (1, 2), "p": (1, 2)})

    def test_clients_that_are_names_stay_apart(self):
        policies = "[policy p]\nmatch = /*\nlimits = 1/h\n"
        self.assertEqual(self.site(policies, log(("a", 0), ("b", 0), ("b", 0)))["p"], (2, 1))
        self.assertEqual(self.summary["most_refused"][0]["client"], "b")

    def test_a_request_without_a_path_fits_no_pattern(self):
        policies = "[policy p]\nmatch = /*\nlimits = 1/h\n"
        junk = line(A, 0).replace("GET / HTTP/1.1", r"\x16\x03\x01")
        self.assertEqual(self.site(policies, line(A, 0) + junk), {"": (2, 0), "p": (1, 0)})
        self.assertIn("1 of 2 requests cannot be matched",
                      self.notes(line(A, 0) + junk, "--config", "site.ini"))
        self.assert_fails("has no path", "replay", "--config", "site.ini", input=junk)

    def test_match_narrows_a_replay_to_a_route(self):
        content = visits((A, 0, "POST /login"), (B, 0, "GET /login"), (A, 1, "POST /Login/"),
                         (B, 1, r"POST /caf\xc3\xa9"))
        summary = self.replay(content, "1/h", "--match", "POST /login")
        self.assertEqual([summary[name] for name in ("requests", "refused", "unmatched")],
                         [2, 1, 2])
        self.assertEqual(self.counts(content, "1/h", "--match", "/caf%C3%A9"), [1, 0, 0, 1])
        self.assert_fails("none of the 4 requests", "replay", "1/h", "--match", "/x", "log")
        self.assert_fails("--match: ", "replay", "1/h", "--match", "login", "log")

    def test_a_file_without_patterns_needs_a_policy(self):
        self.write("p.ini", "[policy p]\nlimits = 1/h\n")
        self.assert_fails("needs --policy", "replay", "--config", "p.ini", input=line(A, 0))
        self.assert_fails("not both", "replay", "1/h", "--config", "p.ini", input=line(A, 0))

    def test_one_policy_groups_and_exempts_and_as_a_shadow_shows_its_refusals(self):
        self.write("p.ini", "[store]\nurl = untouched\n[policy p]\nlimits = 1/h\nshadow = on\n"
                            "match = /other\nexempt = 10.0.0.0/8\nipv6_prefix = 48\n")
        hits = log(("2001:db8::1", 0), ("2001:db8:0:1::1", 0), ("10.0.0.1", 0), ("10.0.0.1", 0))
        options = "--config", "p.ini", "--policy", "p"
        summary = self.replay(hits, *options)
        self.assertEqual((summary["accepted"], summary["exempt"]), (3, 2))
        self.assertEqual(summary["most_refused"],
                         [{"client": "2001:db8::/48", "accepted": 1, "refused": 1}])
        self.assertEqual(self.counts(hits, *options, "--ipv6-prefix", "64"), [4, 0, 0, 3])
        self.assertFalse((self.scratch / "untouched").exists())

    def test_it_says_what_a_log_cannot_show_of_one_policy(self):
        self.write("p.ini", "[policy p]\nlimits = 1/h\nwait = 1d\nkey = header:X-Key\n")
        done = self.ration("replay", "--config", "p.ini", "--policy", "p",
                           input=log((A, 0), (B, 0), (A, 1)))
        self.assertRegex(done.stderr, "no X-Key header.*\n.*wait is left out")
        self.assertRegex(done.stdout, r"refused +1 ")


if __name__ == "__main__":
    unittest.main()
