"""What /v1 and /auth do on every store. A test case that mixes these in chooses `self.store`."""
from concurrent.futures import ThreadPoolExecutor

from harness import wait_until
from rig import Client, policy


class OperationTests:
    def test_a_receipt_refunds_its_own_take_and_takes_no_cost(self):
        server = self.serve(policy("5/h"))
        receipt = server.call("take", cost=3, receipt=True).json["receipt"]
        server.call("take")
        self.assert_error(server.call("give-back", receipt=receipt, cost=1),
                          400, "invalid", "/v1/settle")
        self.assertEqual(server.used("alice"), 4)
        self.assertTrue(server.call("give-back", receipt=receipt).json["refunded"])
        self.assertEqual(server.used("alice"), 1)

    def test_an_estimate_in_a_unit_is_settled_once(self):
        server = self.serve(policy("5/h, 1000 tokens/h"))

        def used():
            limits = server.call("peek", costs={"tokens": 0}).json["limits"]
            return [limit["used"] for limit in limits]
        self.assert_error(server.call("take"), 400, "invalid", "tokens")
        self.assert_error(server.call("take", costs={"tokens": 1, "bytes": 1}),
                          400, "invalid", "bytes")
        first, second = (server.call("take", costs={"tokens": 400}, receipt=True).json["receipt"]
                         for _ in range(2))
        self.assert_error(server.call("settle", receipt=first), 400, "invalid", "costs")
        for settled in True, False:
            self.assertEqual(server.call("settle", receipt=first, costs={"tokens": 100}).json,
                             {"settled": settled})
        self.assertEqual(used(), [2, 500])
        server.call("settle", receipt=second, costs={"tokens": 1800})
        self.assertEqual(used(), [2, 1900])

    def test_a_quota_counts_beyond_32_bits(self):
        server = self.serve(policy("1000000000000000 bytes/h"))
        self.assertEqual(server.call("take", costs={"bytes": 10**15 - 1}).json["remaining"], 1)

    def test_a_forced_take_counts_past_the_limit(self):
        server = self.serve(policy("5/h"))
        forced = server.call("take", cost=8, force=True)
        self.assertEqual((forced.status, forced.json["used"]), (200, 8))
        self.assertEqual(server.call("take", force=False).status, 429)

    def test_a_lease_comes_with_a_receipt_that_extends_and_releases_it(self):
        server = self.serve(policy("1 concurrent lease=1h, 9/h"))
        receipt = server.call("take").json["receipt"]
        self.assertEqual(server.call("take").status, 429)
        for held in True, False:
            self.assertEqual(server.call("extend", receipt=receipt).json, {"extended": held})
            self.assertEqual(server.call("release", receipt=receipt).json, {"released": held})
        self.assertEqual([limit["used"] for limit in server.call("take").json["limits"]], [1, 2])

    def test_a_tier_has_its_own_limits_and_the_same_count(self):
        server = self.serve(policy("1/h", "tier.pro = 3/h", "tier.partner = unlimited",
                                   "tier.abuser = deny"))
        server.call("take")
        self.assertEqual(server.call("take", tier="pro").json["remaining"], 1)
        self.assertEqual(server.call("take", tier="partner").status, 200)
        denial = server.call("take", key="bob", tier="abuser")
        self.assertEqual((denial.status, denial.json["denied"]), (429, True))

    def test_a_block_is_listed_and_holds_until_it_is_lifted(self):
        server = self.serve(policy("5/h") + "[policy other]\nlimits = 5/h\n")
        server.call("take")
        self.assertEqual(server.call("block", duration="10h").json["ends_in"], 36000)
        self.assertGreater(server.call("block", duration=60).json["ends_in"], 30000)
        self.assertEqual(server.call("block", "other", "bob", duration=3600).json["ends_in"], 3600)
        self.assert_error(server.call("block", duration="10"), 400, "invalid", "unit")
        refusal = server.call("take")
        self.assertEqual((refusal.status, refusal.json["blocked"]), (429, True))
        self.assertGreater(int(refusal.headers["Retry-After"]), 30000)

        def listed(query=""):
            blocks = server.get(f"/v1/blocks{query}").json["blocks"]
            return sorted((block["policy"], block["key"]) for block in blocks)
        self.assertEqual(listed(), [("api", "alice"), ("other", "bob")])
        self.assertEqual(listed("?policy=other"), [("other", "bob")])
        self.assertEqual([server.call("unblock").json["unblocked"] for _ in range(2)],
                         [True, False])
        self.assertEqual(server.call("take").json["used"], 2)

    def test_a_user_and_their_organisation_pass_together_or_not_at_all(self):
        server = self.serve(policy("2/h") + "[policy org]\nlimits = 3/h, 100 tokens/h\n")

        def call(route, user, **members):
            both = [{"policy": "api", "key": user}, {"policy": "org", "key": "acme"}]
            return server.send_json(route, all=both, **members)

        def used():
            return [[limit["used"] for limit in member.get("limits", [member])]
                    for member in call("peek", "bob").json["all"]]
        self.assertEqual([call("take", "alice", costs={"tokens": 10}).status for _ in range(3)],
                         [200, 200, 429])
        receipt = call("take", "bob", costs={"tokens": 10}, receipt=True).json["receipt"]
        refusal = call("take", "bob", costs={"tokens": 10})
        self.assertEqual((refusal.status, refusal.json["binding"]), (429, 1))
        self.assertEqual([(member["policy"], member["accepted"]) for member in refusal.json["all"]],
                         [("api", True), ("org", False)])
        self.assertEqual(used(), [[1], [3, 30]])
        self.assertTrue(call("settle", "bob", receipt=receipt, costs={"tokens": 1}).json["settled"])
        self.assertEqual(used(), [[1], [3, 21]])
        self.assertTrue(call("give-back", "bob", costs={"tokens": 1}).json["refunded"])
        self.assertEqual(used(), [[0], [2, 20]])
        self.assertTrue(call("clear", "bob").json["found"])
        self.assertEqual(used(), [[0], [0, 0]])

    def test_each_of_several_may_have_its_own_cost_client_and_lease(self):
        server = self.serve(policy("9/h") + "[policy jobs]\nlimits = 2 concurrent lease=1h\n")
        both = [{"policy": "api", "client": "2001:db8::5", "cost": 4},
                {"policy": "jobs", "key": "a"}]
        taken = server.send_json("take", all=both).json
        self.assertEqual([(member["key"], member["used"]) for member in taken["all"]],
                         [("2001:db8::/64", 4), ("a", 1)])
        del both[0]["cost"]
        for route, answer in ("extend", "extended"), ("release", "released"):
            self.assertEqual(server.send_json(route, all=both, receipt=taken["receipt"]).json,
                             {answer: True})
        self.assertEqual((server.used("2001:db8::/64"), server.used("a", "jobs")), (4, 0))

    def test_a_network_is_blocked_under_every_policy_until_it_is_lifted(self):
        server = self.serve(policy("999999/h", "key = header:X-Api-Key"))

        def wait_for(status, client="203.0.113.9"):
            headers = {"X-Forwarded-For": client, "X-Api-Key": "k"}
            wait_until(lambda: server.get("/auth/api", headers).status == status)
        self.assertEqual(server.send_json("block", key="203.0.113.0/24", duration="1h").status, 200)
        wait_for(429)
        wait_for(204, "203.0.114.9")
        self.assertEqual([(row["policy"], row["key"]) for row in
                          server.get("/v1/blocks").json["blocks"]], [("*", "203.0.113.0/24")])
        self.assertTrue(server.send_json("unblock", key="203.0.113.0/24").json["unblocked"])
        wait_for(204)
        server.call("block", key="203.0.113.0/24", duration="1h")
        wait_for(429)
        self.assertTrue(server.send_json("unblock", key="203.0.113.0/24").json["unblocked"])
        wait_for(204)
        server.send_json("block", client="2001:db8:9::5", duration="1h")
        wait_for(429, "2001:db8:9::6")
        for members in {"key": "alice"}, {}, {"policy": None, "key": "10.0.0.0/8"}:
            self.assertEqual(server.send_json("block", duration="1h", **members).status, 400)

    def test_status_shows_a_tier_from_the_file_and_then_its_override(self):
        self.write("tiers", "Bearer gold pro\n")
        server = self.serve(policy("1/h", "key = header:Authorization", "tiers = tiers",
                                   "tier.pro = 5/h", "tier.top = 50/h") +
                            "[policy site]\nlimits = 9/h\nexempt = 192.0.2.7\n")
        headers = {"Authorization": "Bearer gold"}
        server.get("/auth/api", headers)

        def status():
            rows = server.send_json("status", client="192.0.2.7", headers=headers).json["policies"]
            self.assertEqual((rows[1]["policy"], rows[1]["exempt"]), ("site", True))
            return [rows[0][name] for name in "tier tier_source used remaining blocked".split()]
        self.assertEqual(status(), ["pro", "file", 1, 4, False])
        self.assertEqual(server.call("peek", key="Bearer gold").json["remaining"], 4)
        self.assertEqual(server.call("tier", key="Bearer gold", tier="top", duration="1d").json,
                         {"tier": "top", "found": False, "ends_in": 86400, "ends_in_ms": 86400000})
        wait_until(lambda: status() == ["top", "override", 1, 49, False])
        listed, = server.get("/v1/tiers?policy=api").json["overrides"]
        self.assertEqual((listed["tier"], "Bearer gold" in listed["key"]), ("top", False))
        self.assertTrue(server.call("tier", key=listed["key"], tier=None).json["found"])
        server.call("block", key=listed["key"], duration="1h")
        wait_until(lambda: status() == ["pro", "file", 1, 0, True])
        for members, words in [({}, "null"), ({"tier": "pro"}, "duration"),
                               ({"tier": "gold", "duration": 9}, "gold")]:
            self.assert_error(server.call("tier", **members), 400, "invalid", words)
        self.assert_error(server.send_json("status"), 400, "invalid", "client")

    def test_one_policy_is_counted_and_cleared_apart_from_the_others(self):
        server = self.serve(policy("1/h") + "[policy other]\nlimits = 1/h\n")
        for name, key in ("api", "a"), ("api", "b"), ("other", "a"):
            server.call("take", name, key)
        stats = server.get("/v1/stats").json
        self.assertEqual(stats["policies"], [{"policy": "api", "live_keys": 2},
                                             {"policy": "other", "live_keys": 1}])
        self.assertEqual(stats, self.ration_json("stats", "--config", self.config))
        wait_until(lambda: server.metrics().get('ration_policy_keys{policy="api"}') == 2)
        self.assertEqual(server.send_json("clear", policy="api", all=True).json,
                         {"cleared": True, "found": True, "keys": 2})
        self.assertEqual((server.used("a"), server.used("a", "other")), (0, 1))

    def test_policies_that_match_together_each_hold_exactly_under_load(self):
        server = self.serve(policy("30/h", "match = /*", "key = header:X-Api-Key",
                                   server="workers = 3") +
                            "[policy all]\nlimits = 100/h sliding\nmatch = /*\nkey = global\n")

        def passed(number):
            headers = {"X-Forwarded-Uri": "/", "X-Api-Key": number % 4}
            with Client(server.port) as client:
                return sum(client.ask("GET", "/auth", headers).status == 204 for _ in range(25))
        with ThreadPoolExecutor(8) as threads:
            counts = list(threads.map(passed, range(8)))
        by_key = [counts[key] + counts[key + 4] for key in range(4)]
        self.assertEqual((sum(by_key), max(*by_key, 30)), (100, 30))
        self.assertEqual([server.used(f"header:{key}") for key in range(4)], by_key)
