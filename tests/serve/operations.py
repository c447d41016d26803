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
