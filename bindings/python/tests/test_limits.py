"""The package's interface, on an injected clock."""
import concurrent.futures
import gc
import math
import multiprocessing
import pickle
import unittest
import weakref

import harness
from python_harness import POLICIES, TestCase, ration


class Takes(TestCase):
    def test_a_refusal_is_a_false_result_with_the_time_to_wait(self):
        limits = self.limiter.limit("alice", "2/min")
        first = limits.take()
        self.assertTrue(first)
        self.assertEqual((first.accepted, first.limit, first.used, first.remaining, first.reset_in,
                          first.retry_after, first.receipt, first.each, first.error, first.cause),
                         (True, 2, 1, 1, 60, 0, None, (), None, None))
        self.clock.advance(0.25)
        refused = limits.take(2)
        self.assertFalse(refused)
        self.assertEqual((refused.used, refused.retry_after, refused.more_in), (1, 59.75, 59.75))
        self.assertRegex(repr(refused), "refused: 1 of 2 left, retry after 59")
        self.clock.advance(refused.retry_after)
        self.assertTrue(limits.take(2))

    def test_text_and_its_utf8_are_one_key_and_a_nul_is_part_of_it(self):
        used = [self.limiter.limit(key, "5/min").take().used
                for key in ("zoë", "zoë".encode(), "zoë\0", b"\xff")]
        self.assertEqual(used, [1, 2, 1, 1])

    def test_several_rules_report_each_and_the_one_that_binds(self):
        self.limiter.limit("k", "10/s", "3/h").take()
        result = self.limiter.limit("k", "10/s, 3/h").take()
        self.assertEqual([each.remaining for each in result.each], [8, 1])
        self.assertEqual((result.binding, result.remaining), (1, 1))

    def test_joined_limits_pass_together_or_charge_nothing(self):
        everyone = self.limiter.limit("all", "10/min")
        both = everyone & self.limiter.policy("api", "alice")
        results = [both.take() for _ in range(3)]
        self.assertEqual([bool(result) for result in results], [True, True, False])
        for result in results[2], both.peek():
            self.assertEqual((result.accepted, result.binding, result.retry_after), (False, 1, 1))
            self.assertEqual([bool(each) for each in result.each], [True, False])
            self.assertEqual([each.limit for each in result.each[1].each], [2, 3])
        self.assertEqual(everyone.peek().used, 2)

    def test_limits_on_one_key_can_be_joined_and_keep_the_counts_that_they_have_alone(self):
        with harness.Redis() as redis:
            for store in "memory:", self.store, redis.url + "?timeout=30s":
                limiter = ration.Limiter(store)
                hourly, daily = limiter.limit("k", "10/h"), limiter.limit("k", "3/day")
                daily.take()
                self.assertEqual([bool((hourly & daily).take()) for _ in "123"],
                                 [True, True, False])
                self.assertEqual((hourly.peek().used, daily.peek().used), (2, 3))

    def test_headers_are_a_dict_and_follow_the_tier_that_applied(self):
        limits = self.limiter.policy("api", "k")
        self.limiter.override_tier("api", "k", "pro", 60)
        self.assertEqual(limits.headers(limits.take()),
                         {"RateLimit-Policy": '"api";q=100;w=1', "RateLimit": '"api";r=99;t=1'})
        both = self.limiter.limit("all", "1/h") & limits
        self.assertEqual(both.headers([both.take() for _ in "12"][1])["Retry-After"], "3600")

    def test_a_receipt_refunds_once_even_for_joined_limits(self):
        one, other = self.limiter.limit("a", "5/min"), self.limiter.policy("login", "a")
        receipt = (one & other).take(2, receipt=True).receipt
        for wrong in one, one & other & self.limiter.limit("b", "5/min"):
            self.assertRaises(ValueError, wrong.give_back_receipt, receipt)
        self.assertEqual([(one & other).give_back_receipt(receipt) for _ in "12"], [True, False])
        self.assertEqual((one.peek().used, other.peek().used), (0, 0))

    def test_giving_back_and_clearing_tell_whether_there_was_anything(self):
        limits = self.limiter.limit("k", "5/min")
        self.assertEqual((limits.give_back(), limits.clear(), self.limiter.clear("k")),
                         (False, False, False))
        limits.take(3)
        self.assertEqual((limits.give_back(2), limits.peek().used), (True, 1))
        self.assertEqual((limits.clear(), limits.take().used), (True, 1))
        self.assertEqual((self.limiter.clear("k"), limits.peek().used), (True, 0))

    def test_force_counts_past_the_limit(self):
        result = self.limiter.limit("k", "5/min").take(8, force=True)
        self.assertEqual((result.accepted, result.used, result.remaining), (True, 8, 0))

    def test_a_calendar_takes_the_clock_for_unix_time(self):
        self.assertEqual(self.limiter.limit("k", "5/day calendar").take().reset_in,
                         86400 - 1_700_000_000 % 86400)

    def test_more_rules_than_are_remembered_stay_right(self):
        first = self.limiter.limit("first", "1/min")
        for limit in range(1, 3000):
            self.assertEqual(self.limiter.limit("k", f"{limit}/min").peek().limit, limit)
        self.assertEqual(first.take().limit, 1)

    def test_a_batch_answers_each_take_by_itself(self):
        a, b = (self.limiter.limit(key, "3/min") for key in "ab")
        self.assertEqual([(r.accepted, r.used) for r in self.limiter.take_batch([a, (b, 3), b, a])],
                         [(True, 1), (True, 3), (False, 3), (True, 2)])
        self.assertEqual(self.limiter.take_batch([]), [])
        never, empty, passed = self.limiter.take_batch(
            [(a, 4), self.limiter.limit("", "1/s"), a], return_exceptions=True)
        self.assertEqual((type(never), type(empty), passed.used),
                         (ration.NeverFitsError, ValueError, 3))
        self.assertRaises(ration.NeverFitsError, self.limiter.take_batch, [b, (a, 4)])
        self.assertEqual(self.limiter.take_batch([a & b])[0].each[1].used, 3)
        self.assertRaisesRegex(ValueError, "this Limiter",
                               ration.Limiter("memory:").take_batch, [a])

    def test_results_and_errors_can_be_pickled(self):
        both = self.limiter.limit("a", "5/s") & self.limiter.limit("b", "2/h")
        result = both.take(receipt=True)
        copy = pickle.loads(pickle.dumps(ration.RefusedError("no", result))).result
        self.assertEqual((copy.remaining, copy.binding, copy.receipt, copy.each[0].limit),
                         (1, 1, result.receipt, 5))
        with self.assertRaises(ration.StoreError) as caught:
            ration.Limiter(self.dead_store()).limit("k", "1/s").take()
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).code, "unavailable")


class Units(TestCase):
    def used(self, limits):
        return [each.used for each in limits.peek().each]

    def test_settling_changes_only_what_it_names_and_only_once(self):
        limits = self.limiter.policy("model", "alice")
        for real, expected in (10, [1, 10]), (150, [2, 160]):
            with limits.hold(costs={"tokens": 50}) as held:
                self.assertEqual([held.settle(costs={"tokens": real}) for _ in "12"], [True, False])
            self.assertEqual(self.used(limits), expected)

    def test_charges_use_up_the_estimate_first_and_the_rest_is_refunded(self):
        limits = self.limiter.policy("model", "alice")
        with limits.hold(costs={"tokens": 50}) as held:
            self.assertTrue(held.charge(costs={"tokens": 20}))
            self.assertEqual(self.used(limits), [1, 50])
        self.assertEqual(self.used(limits), [1, 20])
        with limits.hold(costs={"tokens": 10}) as held:
            self.assertEqual([bool(held.charge(costs={"tokens": 40})) for _ in "123"],
                             [True, True, False])
        self.assertEqual(self.used(limits), [2, 140])

    def test_holds_that_are_left_unsettled_leave_no_receipts(self):
        limiter = ration.Limiter(self.store + "&max_size=0", clock=self.clock)
        limits = limiter.limit("k", "1000000000 microusd/month calendar")
        used = []
        for _ in range(2):
            for _ in range(1000):
                with limits.hold(costs={"microusd": 1}):
                    pass
            used.append(limiter.stats().log_space_used)
        self.assertEqual((used[1], limits.peek().used), (used[0], 2000))

    def test_a_unit_is_settled_by_its_name_in_any_letter_case(self):
        with self.limiter.limit("k", "1000 Tokens/h").hold(costs={"Tokens": 5}) as held:
            self.assertRaisesRegex(ValueError, "unit", held.settle, 900)
            self.assertRaisesRegex(ValueError, "twice", held.settle,
                                   costs={"tokens": 1, "Tokens": 2})
            self.assertTrue(held.settle(costs={"TOKENS": 900}))

    def test_a_plain_cost_can_be_settled_at_zero(self):
        limits = self.limiter.limit("k", "10/min")
        self.assertTrue(limits.settle(limits.take(6, receipt=True).receipt, 0))
        self.assertEqual(limits.peek().used, 0)

    def test_joined_limits_need_not_share_their_units(self):
        both = self.limiter.limit("a", "9/s") & self.limiter.limit("b", "100 tokens/s")
        held = self.enterContext(both.hold(2, costs={"tokens": 30}))
        self.assertEqual(self.used(both), [2, 30])
        self.assertTrue(held.settle(costs={"tokens": 20}))
        self.assertEqual(self.used(both), [2, 20])

    def test_a_tier_without_rules_takes_its_policys_costs(self):
        with self.limiter.policy("model", "k", tier="free").hold(costs={"tokens": 999}) as held:
            self.assertFalse(held.settle(costs={"tokens": 5}))

    def test_a_missing_unknown_or_negative_cost_is_an_error(self):
        limits = self.limiter.policy("model", "alice")
        for costs, words in [(None, "tokens"), ({}, "tokens"), ({"tokens": 1, "byts": 1}, "byts"),
                             ({"tokens": 1, "": 1}, "twice"), ({"tokens": -1}, "negative")]:
            with self.subTest(costs), self.assertRaisesRegex(ValueError, words):
                limits.take(costs=costs)
        self.assertEqual(self.used(limits), [0, 0])


class Leases(TestCase):
    def setUp(self):
        super().setUp()
        self.jobs = self.limiter.limit("jobs", "1 concurrent lease=30s")

    def test_a_block_holds_the_lease_until_it_ends_however_it_ends(self):
        with self.assertRaises(KeyError), self.jobs.hold():
            with self.assertRaises(ration.RefusedError) as caught, self.jobs.hold():
                self.fail("two at once")
            self.assertEqual(caught.exception.result.retry_after, 5)
            raise KeyError
        self.assertEqual(self.jobs.peek().used, 0)

    def test_a_release_that_fails_is_logged_and_hides_nothing(self):
        with harness.Redis() as redis, self.assertLogs("ration"), self.assertRaises(KeyError):
            with ration.Limiter(redis.url + "?timeout=30s").limit("k", "1 concurrent").hold():
                redis.stop()
                raise KeyError

    def test_extending_tells_whether_the_lease_was_lost(self):
        with self.assertLogs("ration") as logged, self.jobs.hold() as held:
            for _ in range(3):
                self.clock.advance(self.jobs.lease - 1)
                self.assertTrue(held.extend())
            self.assertFalse(held.lost)
            self.clock.advance(30)
            self.assertEqual((held.extend(), held.lost), (False, True))
        self.assertIn("lease was lost", logged.output[0])

    def test_releasing_refunds_no_other_rule(self):
        rate = self.limiter.limit("rate", "5/min")
        receipt = (rate & self.jobs).take().receipt
        self.assertTrue((rate & self.jobs).extend(receipt))
        self.assertEqual([(rate & self.jobs).release(receipt) for _ in "12"], [True, False])
        self.assertEqual((rate.peek().used, self.jobs.peek().used), (1, 0))

    def test_a_hold_can_be_given_back_and_is_not_entered_twice(self):
        limits = self.limiter.limit("k", "5/min")
        with limits.hold() as held:
            self.assertTrue(held.give_back())
        self.assertRaises(RuntimeError, held.__enter__)
        self.assertEqual(limits.peek().used, 0)


class Policies(TestCase):
    def test_a_penalty_blocks_and_the_block_can_be_listed_and_lifted(self):
        limits = self.limiter.policy("login", "eve")
        *_, offence, blocked = (limits.take() for _ in range(4))
        self.assertEqual([(r.penalized, r.blocked, r.retry_after) for r in (offence, blocked)],
                         [(True, True, 300), (False, True, 300)])
        self.assertEqual(self.limiter.block("api", b"\xff", 10), 10)
        self.assertEqual(self.limiter.block("login", "eve", 10), 300)
        self.assertEqual(sorted(self.limiter.blocks()),
                         [("api", b"\xff", 10), ("login", b"eve", 300)])
        self.assertEqual(self.limiter.blocks("login"), [ration.Block("login", b"eve", 300)])
        self.assertEqual([self.limiter.unblock("login", "eve") for _ in "12"], [True, False])

    def test_a_network_is_blocked_under_every_policy(self):
        def take():
            return self.limiter.match("GET", "/", peer="203.0.113.9", policy="api").take()
        self.assertEqual(self.limiter.block(None, "203.0.113.0/24", 60), 60)
        self.assertEqual((take().blocked, self.limiter.blocks()),
                         (True, [("*", b"203.0.113.0/24", 60)]))
        self.assertTrue(self.limiter.unblock(None, "203.0.113.0/24") and take())

    def test_unblocking_an_address_without_a_policy_lifts_its_block_under_each(self):
        for policy, key in ("login", "192.0.2.7"), ("api", "192.0.2.7"), ("api", "192.0.2.8"):
            self.limiter.block(policy, key, 60)
        self.assertEqual([self.limiter.unblock(None, "192.0.2.7") for _ in "12"], [True, False])
        self.assertEqual(self.limiter.blocks(), [("api", b"192.0.2.8", 60)])
        self.assertTrue(self.limiter.policy("login", "192.0.2.7").take())

    def test_a_tier_can_be_overridden_for_a_time(self):
        limits = self.limiter.policy("api", "k")
        self.assertFalse(self.limiter.override_tier("api", "k", "pro", 60))
        self.assertEqual(self.limiter.overrides(), [ration.Override("api", b"k", 60, "pro")])
        self.assertEqual([(r.tier, r.limit) for r in (limits.take(), limits.peek())],
                         [("pro", 100)] * 2)
        self.assertTrue(self.limiter.override_tier("api", "k", None))
        self.assertEqual((limits.take().tier, self.limiter.overrides("api")), (None, []))

    def test_a_credential_is_shown_as_a_digest_and_either_form_names_it(self):
        limiter = ration.Limiter(
            self.store, policies={"api": {"limits": "5/h", "key": "header:Authorization"}})
        limiter.block("api", "Bearer s3cr3t-t0k3n", 60)
        [block] = limiter.blocks()
        self.assertNotIn(b"s3cr3t", block.key + (self.scratch / "store").read_bytes())
        self.assertEqual([limiter.policy("api", key).take().blocked
                          for key in (block.key, "Bearer s3cr3t-t0k3n")], [True, True])

    def test_plain_limits_can_be_blocked_and_obey_a_response(self):
        limits = self.limiter.limit("upstream", "5/s")
        self.assertEqual((limits.block(10), limits.take().retry_after), (10, 10))
        self.assertEqual([limits.unblock() for _ in "12"], [True, False])
        for status, headers, pause in [
            (200, {"X-RateLimit-Remaining": "3", "X-RateLimit-Reset": "9"}, 0),
            (429, {"retry-after": "7"}, 7),
            (503, [(b"Retry-After", b"Tue, 14 Nov 2023 22:14:20 GMT")], 60),
            (200, {"RateLimit": '"api";r=0;t=30'}, 30),
            (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1700000090"}, 90),
        ]:
            with self.subTest(headers):
                self.assertEqual((limits.observe(status, headers), limits.peek().retry_after),
                                 (pause, pause))
                limits.unblock()

    def test_tiers_and_shadows(self):
        def take(tier):
            return self.limiter.policy("api", "k", tier=tier).take()
        self.assertEqual((take(None).limit, take("pro").limit), (2, 100))
        self.assertEqual((take("partner").accepted, take("abuser").denied), (True, True))
        results = [self.limiter.policy("trial", "k").take() for _ in "12"]
        self.assertEqual([(r.accepted, r.shadow_refused) for r in results],
                         [(True, False), (True, True)])

    def test_a_file_names_the_store_and_shares_counts_with_code_and_the_command(self):
        path = self.write("shop.ini", "[store]\nurl = file:shop?keys=1000\n"
                                      "[policy login]\nlimits = 2/min\n")
        limiter = ration.Limiter.from_policy_file(path)
        self.assertEqual(limiter.name, f"file:{self.scratch}/shop")
        self.ration("take", "k", "--config", path, "--policy", "login")
        self.assertEqual(limiter.policy("login", "k").take().used, 2)
        self.assertFalse(ration.Limiter(self.scratch / "shop", policies=POLICIES)
                         .policy("login", "k").peek())
        self.assertEqual(ration.Limiter.from_policy_file(path, clock=self.clock).name, "memory:")

    def test_a_config_from_code_is_the_same_as_one_from_text(self):
        made = ration.Config({"a": {"limits": ["1/s", "5/h"], "shadow": True, "ipv6_prefix": 48}},
                             store={"on_failure": "accept"}, server={"trusted_proxies": []})
        parsed = ration.Config.parse("[store]\non_failure = accept\n[server]\n"
                                     "trusted_proxies = none\n[policy a]\nlimits = 1/s, 5/h\n"
                                     "shadow = true\nipv6_prefix = 48\n")
        self.assertEqual(str(made), str(parsed))
        self.assertIn("limits = 1/s, 5/h", str(made))
        self.assertRegex(ration.Config.parse("[store]\nurl = memory:\n").check()[0], "polic")
        with self.assertRaisesRegex(ValueError, "kyes"):
            ration.Config(POLICIES, store={"url": "file:/a?kyes=5"}).check()

    def test_a_requests_headers_may_be_a_mapping(self):
        self.limiter.match("GET", "/", peer="::1", policy="login",
                           headers={"X-Forwarded-For": "192.0.2.7"}).take()
        self.assertEqual(self.limiter.policy("login", "192.0.2.7").peek().used, 1)

    def test_a_client_is_found_behind_trusted_proxies_only(self):
        key = self.limiter.client_key
        self.assertEqual([key("127.0.0.1", "192.0.2.7"), key("192.0.2.9", "192.0.2.7"),
                          key("2001:db8:1:2::3", ipv6_prefix=48)],
                         ["192.0.2.7", "192.0.2.9", "2001:db8:1::/48"])


class Stores(TestCase):
    def test_upkeep(self):
        limiter = ration.Limiter(self.store, policies=POLICIES, clock=self.clock)
        limiter.take_batch(limiter.policy("login", key) for key in "abc")
        limiter.limit("brief", "1/s").take()
        self.assertEqual(limiter.count_keys(), {**dict.fromkeys(POLICIES, 0), "login": 3})
        self.clock.advance(1)
        self.assertEqual((limiter.purge(), limiter.stats().live_keys), (1, 3))
        limiter.resize(keys=50_000)
        self.assertGreaterEqual(limiter.stats().capacity, 50_000)
        self.assertGreater(limiter.stats().max_size, limiter.stats().size)
        self.assertEqual(limiter.clear_policy("login"), 3)
        self.assertIsNone(limiter.verify())

    def test_namespaces_of_one_store_share_no_counts(self):
        used = [ration.Limiter(self.store, namespace=name).limit("k", "5/h").take().used
                for name in ("shop", "blog", None, "shop")]
        self.assertEqual(used, [1, 1, 1, 2])

    def test_a_failure_is_an_error_unless_on_failure_answers(self):
        with self.assertRaisesRegex(ration.StoreError, "nobody.sock"):
            ration.Limiter(self.dead_store()).limit("k", "1/h").take()
        for on_failure, answers in [("accept", [True, True]), ("refuse", [False, False]),
                                    ("local", [True, False])]:
            limiter = ration.Limiter(self.dead_store(), on_failure=on_failure, fallback="memory:")
            results = [limiter.limit("k", "1/h").take() for _ in "12"]
            self.assertEqual([(r.accepted, r.degraded, r.cause) for r in results],
                             [(answer, True, "unavailable") for answer in answers])
            self.assertIn("nobody.sock", results[0].error)
        self.assertRaises(ration.StoreError, ration.Limiter, self.store, create=False)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_a_closed_limiter_says_so(self):
        with self.limiter as limiter:
            limits = limiter.limit("k", "1/s")
        limiter.close()
        for use in limits.take, limits.clear, limiter.purge, lambda: limiter.limit("k", "1/s"):
            self.assertRaisesRegex(ValueError, "closed", use)

    def test_a_limiter_whose_clock_refers_to_it_is_collected(self):
        def clock():
            return 0
        clock.limits = ration.Limiter(clock=clock).limit("k", "1/s")
        alive = weakref.ref(clock)
        del clock
        gc.collect()
        self.assertIsNone(alive())

    def test_threads_and_forks_of_one_limiter_pass_exactly_the_limit(self):
        def passes(_):
            return sum(limits.take().accepted for _ in range(300))

        def in_threads():
            with concurrent.futures.ThreadPoolExecutor(4) as pool:
                counts.put(sum(pool.map(passes, range(4))))

        forking = multiprocessing.get_context("fork")
        counts = forking.SimpleQueue()
        with harness.Redis() as redis:
            for store in self.store, redis.url + "?timeout=30s":
                limits = ration.Limiter(store).limit("k", "2001/day")
                limits.take()
                children = [forking.Process(target=in_threads) for _ in range(3)]
                for child in children:
                    child.start()
                for child in children:
                    child.join()
                    self.assertEqual(child.exitcode, 0)
                self.assertEqual(sum(counts.get() for _ in children), 2000)


class Arguments(TestCase):
    def test_a_bad_value_is_a_value_error_that_names_it(self):
        limiter, limits = self.limiter, self.limiter.limit("k", "5/min")
        for words, call in [
            ("100", lambda: limiter.limit("k", "100")),
            ("null", lambda: limiter.limit("k", "1/s\0")),
            ("key", lambda: limiter.limit("", "1/s").take()),
            ("key", lambda: limiter.limit("k" * 4097, "1/s").take()),
            ("surrogate", lambda: limiter.limit("\ud800", "1/s").take()),
            ("cost", lambda: limits.take(0)),
            ("negative", lambda: limits.take(-1)),
            ("too large", lambda: limits.take(2 ** 70)),
            ("never", lambda: limits.take(6)),
            ("-1", lambda: limits.take(wait=-1)),
            ("nan", lambda: limits.take(wait=math.nan)),
            ("seconds", lambda: limits.take(wait=10 ** 400)),
            ("receipt", lambda: limits.give_back_receipt("x" * 500)),
            ("real cost", lambda: limits.settle("x")),
            ("lease", lambda: limits.release(limits.take(receipt=True).receipt)),
            ("same", lambda: (limiter.policy("api", "k") & limiter.policy("api", "k")).take()),
            ("one Limiter", lambda: limits & ration.Limiter("memory:").limit("k", "1/s")),
            ("other Limits", lambda: limits.headers(limiter.limit("m", "9/s, 1/h").take())),
            ("logn", lambda: limiter.policy("logn", "k")),
            ("gold", lambda: limiter.policy("api", "k", tier="gold")),
            ("no policies", lambda: ration.Limiter("memory:").policy("api", "k")),
            ("nobody", lambda: limiter.client_key("nobody")),
            ("ipv6_prefix", lambda: limiter.client_key("::1", ipv6_prefix=0)),
            ("mongo", lambda: ration.Limiter("mongo://db")),
            ("on_failure", lambda: ration.Limiter("memory:", on_failure="allow")),
            ("limts", lambda: ration.Limiter(policies={"a": {"limts": "1/s"}})),
            ("needs settings", lambda: ration.Limiter(policies={"a": "1/s"})),
            ("missing.ini", lambda: ration.Limiter.from_policy_file(self.scratch / "missing.ini")),
            ("clock", lambda: ration.Limiter(clock=lambda: -1)),
        ]:
            with self.subTest(words):
                self.assertRaisesRegex(ValueError, words, call)

    def test_a_wrong_type_is_a_type_error(self):
        limits = self.limiter.limit("k", "5/min")
        for index, call in enumerate([
            lambda: self.limiter.limit(7, "1/s"), lambda: self.limiter.limit("k", 5),
            lambda: self.limiter.limit("k"), lambda: limits.take(1.5),
            lambda: limits.take(wait="1"),
            lambda: limits.take(costs=5), lambda: limits.release(None), lambda: limits & "1/s",
            lambda: limits.headers(None), ration.Limits, ration.Result,
            lambda: limits and limits, lambda: limits.take(costs={1: 1}),
            lambda: limits.paced()(lambda: (yield)),
        ]):
            with self.subTest(index):
                self.assertRaises(TypeError, call)

    def test_a_clocks_exception_reaches_the_caller_and_nothing_is_counted(self):
        readings = iter([0, KeyError, 0, 0])

        def clock():
            reading = next(readings)
            if reading is KeyError:
                raise KeyError
            return reading
        limits = ration.Limiter(clock=clock).limit("k", "5/min")
        self.assertRaises(KeyError, limits.take)
        self.assertEqual(limits.peek().used, 0)


if __name__ == "__main__":
    unittest.main()
