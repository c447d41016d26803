"""ration suggest, and the manual's page on it and on replay."""
import bisect
import collections
import math
import random
import unittest

from cli import pages
from logs import ReplayCase, line, log


def peaks(hits, period):
    times = collections.defaultdict(list)
    for client, second in sorted(hits):
        times[client].append(second)
    return {client: max(bisect.bisect_left(own, start + period) - i for i, start in enumerate(own))
            for client, own in times.items()}


def traffic():
    generator = random.Random(5)
    hits = []
    for client in range(2100):
        start, spread = generator.randrange(200000), generator.choice([2, 100, 5000, 150000])
        hits += [(f"198.18.{client // 256}.{client % 256}", start + generator.randrange(spread))
                 for _ in range(int(generator.paretovariate(1.2)))]
    return sorted(hits, key=lambda hit: hit[1])


class Suggest(ReplayCase):
    def suggest(self, content, *options):
        return self.ration_json("suggest", self.write("log", content), *options)

    def test_the_limits_agree_with_a_model(self):
        hits = traffic()
        limits = self.suggest(log(*hits))["limits"]
        self.assertEqual([limit["period"] for limit in limits], [1, 60, 3600, 86400])
        for limit in limits:
            by_client = peaks(hits, limit["period"])
            ascending = sorted(by_client.values())
            self.assertEqual([limit["p99"], limit["p999"], limit["max"]],
                             [ascending[math.ceil(share * len(ascending) / 1000) - 1]
                              for share in (990, 999, 1000)])
            self.assertEqual([by_client[each["client"]] for each in limit["heaviest"]],
                             ascending[:-4:-1])

    def test_the_limit_for_all_is_the_smallest_that_replay_refuses_nothing_under(self):
        content = log(*traffic())
        for limit in self.suggest(content)["limits"]:
            refused = [self.replay(content, f"{count}/{limit['period']}s sliding")["refused"]
                       for count in (limit["max"], limit["max"] - 1)]
            self.assertEqual(list(map(bool, refused)), [False, True])

    def test_a_hit_stops_counting_one_period_after_it(self):
        limits = self.suggest(log(("a", 0), ("a", 1), ("a", 60), ("a", 86400)))["limits"]
        self.assertEqual([limit["max"] for limit in limits], [1, 2, 3, 3])

    def test_the_policy_is_for_the_route_and_the_periods_that_the_log_covers(self):
        content = "".join(line(f"2001:db8::{second}", second, request=request) for second, request
                          in ((0, "POST /login"), (5, "GET /"), (9, "POST /login"),
                              (900, "POST /login")))
        policy = self.suggest(content, "--match", "POST /login")["policy"]
        self.assertEqual(policy, "[policy suggested]\nmatch = POST /login\n"
                                 "limits = 1/s sliding, 2/min sliding\n")
        self.assertIn(policy, self.ration("suggest", "log", "--match", "POST /login").stdout)
        summary = self.replay(content, "--config", self.write("p.ini", policy))
        self.assertEqual([summary["policies"][0][name] for name in ("accepted", "refused")], [3, 0])
        self.assertIn("2/min sliding\nipv6_prefix = 48\n", self.suggest(
            content, "--match", "/login", "--ipv6-prefix", "48")["policy"])

    def test_clients_are_found_behind_proxies(self):
        self.write("p.ini", "[server]\ntrusted_proxies = 10.0.0.2\n[policy p]\nlimits = 1/s\n")
        content = log(("192.0.2.1, 10.0.0.2", 0), ("192.0.2.2, 10.0.0.2", 0))
        self.assertEqual([self.suggest(content, *options)["limits"][0]["max"] for options in
                          ([], ["--trusted-proxies=10.0.0.2"], ["--config=p.ini"])], [2, 1, 1])

    def test_the_heaviest_networks_are_named(self):
        hits = [(f"192.0.2.{i}", 0) for i in range(4)] + [("198.51.100.1", 0), ("a", 0)] * 2
        hits += [(f"2001:db8:7:{i // 2}::{i}", 0) for i in range(3)]
        self.assertEqual(self.suggest(log(*hits))["networks"], [
            {"network": "192.0.2.0/24", "requests": 4, "clients": 4},
            {"network": "2001:db8:7::/48", "requests": 3, "clients": 2},
            {"network": "198.51.100.0/24", "requests": 2, "clients": 1}])

    def test_it_needs_a_log(self):
        self.assert_fails("the log is empty", "suggest")
        self.assert_fails("lost: cannot read", "suggest", "lost")


class Manual(pages.PageCase):
    def test_the_sessions_in_the_manual_print_what_they_show(self):
        page = pages.read("docs/replay.md")
        lines = "".join(pages.blocks(page, "console")).splitlines(keepends=True)
        script = "".join(each[2:] for each in lines if each.startswith("$ "))
        self.assertIn("ration suggest", script)
        self.assertEqual(self.shell(page, script),
                         "".join(each for each in lines if not each.startswith("$ ")))


if __name__ == "__main__":
    unittest.main()
