"""/auth: who the client is, and what it is told."""
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from rig import Client, TestCase, ask, policy


def forwarded(*lines):
    return [("X-Forwarded-For", line) for line in lines]


class Answers(TestCase):
    def test_requests_pass_up_to_the_limit_and_then_get_429(self):
        server = self.serve(policy("2/h"))
        first, second, third = (server.get("/auth/api") for _ in range(3))
        self.assertEqual([first.status, second.status, third.status], [204, 204, 429])
        self.assertEqual(first.limit_fields, {"ratelimit": '"api";r=1;t=3600',
                                              "ratelimit-policy": '"api";q=2;w=3600'})
        self.assertIn(int(third.headers["Retry-After"]), range(3000, 3601))
        self.assertEqual(third.headers["RateLimit"], f'"api";r=0;t={third.headers["Retry-After"]}')

    def test_a_refusal_by_a_bucket_names_the_next_token_in_every_field(self):
        server = self.serve(policy("1/h bucket burst=3"))
        fields = [server.get("/auth/api") for _ in range(4)][-1].headers
        self.assertLessEqual(int(fields["Retry-After"]), 3600)
        self.assertEqual(fields["RateLimit"].split("t=")[1], fields["Retry-After"])

    def test_deny_chooses_the_status_of_a_refusal(self):
        server = self.serve(policy("1/h"))
        self.assert_error(server.get("/auth/api?deny=200"), 400, "invalid", "403 or 429")
        self.assertEqual(server.get("/auth/api?deny=403").status, 204)
        refusal = server.get("/auth/api?deny=403")
        self.assertEqual((refusal.status, refusal.body), (403, b""))
        self.assertIn("Retry-After", refusal.headers)
        self.assertEqual(server.get("/auth/api?deny=429").status, 429)

    def test_every_method_and_letter_case_is_counted_alike(self):
        server = self.serve(policy("9/h"))
        for method, body in ("HEAD", b""), ("POST", b"a=b"), ("OPTIONS", b""), ("PURGE", b""):
            self.assertEqual(ask(server.port, method, "/auth/API", body=body).status, 204)
        self.assertEqual(server.used("127.0.0.1"), 4)

    def test_an_unknown_policy_is_404_and_is_logged(self):
        server = self.serve(policy("1/h"))
        for name in "apx", "", "api/", "api%00x":
            self.assert_error(server.get(f"/auth/{name}"), 404, "not_found", f'policy "{name}"')
        self.assertIn('no policy "apx"', server.output())

    def test_a_target_may_be_a_whole_url(self):
        server = self.serve(policy("2/h"))
        targets = "http://host/auth/api", "HTTPS://[::1]:80/auth/api", "http://a/auth/api?deny=403"
        self.assertEqual([server.get(target).status for target in targets], [204, 204, 403])
        self.assert_error(server.get("http://auth"), 404, "not_found", "no route")

    def test_a_policy_that_a_gateway_cannot_serve_is_400_and_is_logged(self):
        for limits, words in ("3 concurrent", "lease"), ("9 tokens/h", "cost"):
            server = self.serve(policy(limits))
            self.assert_error(server.get("/auth/api"), 400, "invalid", words)
            self.assertIn(words, server.output())

    def test_the_file_chooses_the_fields(self):
        server = self.serve(policy("5/h", server="headers = ietf-12"))
        self.assertEqual(server.get("/auth/api").limit_fields,
                         {"ratelimit": '"api";a=4;w=3600', "ratelimit-policy": '"api";q=5;w=3600'})

        self.reload(server, policy("5/h", server="headers = x-ratelimit"))
        before = time.time()
        fields = server.get("/auth/api", forwarded("192.0.2.1")).limit_fields
        self.assertTrue(before + 3600 <= int(fields.pop("x-ratelimit-reset")) <= time.time() + 3601)
        self.assertEqual(fields, {"x-ratelimit-limit": "5", "x-ratelimit-remaining": "4"})

        self.reload(server, policy("1/h", server="headers = none"))
        self.assertEqual(list(server.get("/auth/api").limit_fields), ["retry-after"])

    def test_several_limits_are_all_announced_and_the_binding_one_is_reported(self):
        server = self.serve(policy("100/500ms, 3/day sliding"))
        self.assertEqual(server.get("/auth/api").limit_fields,
                         {"ratelimit": '"api-2";r=2;t=86400',
                          "ratelimit-policy": '"api-1";q=200;w=1, "api-2";q=3;w=86400'})

    def test_a_shadow_policy_shows_nothing_to_clients(self):
        server = self.serve(policy("1/h sliding", "shadow = true", "wait = 1d"))
        for _ in range(3):
            answer = server.get("/auth/api")
            self.assertEqual((answer.status, answer.limit_fields), (204, {}))

    def test_workers_share_one_exact_limit(self):
        for store in self.store, "memory:":
            server = self.serve(policy("150/h", server="workers = 4"), store)

            def passed(_):
                with Client(server.port) as client:
                    return sum(client.ask("GET", "/auth/api").status == 204 for _ in range(50))
            with ThreadPoolExecutor(8) as threads:
                self.assertEqual(sum(threads.map(passed, range(8))), 150)
            self.assertEqual(server.takes(), {"accepted": 150, "refused": 250})

    def test_a_full_store_is_503_that_names_no_path(self):
        server = self.serve(policy("1/h", "key = header:X-Key") +
                            "[policy trial]\nlimits = 1/h\nshadow = true\nkey = header:X-Key\n",
                            f"file:{self.scratch}/small?keys=1&max_size=0")
        client = self.connect(server)
        clients = ({"X-Key": i} for i in range(60000))
        answers = (client.ask("GET", "/auth/api", each) for each in clients)
        failure = next(answer for answer in answers if answer.status != 204)
        self.assert_error(failure, 503, "full", "its log says why")
        self.assertNotIn(bytes(self.scratch), failure.body)
        self.assertIn(f"{self.scratch}/small: ", server.output().split("listening")[1])
        self.assertEqual(server.takes()["failed"], 1)
        while server.metrics()['ration_degraded_total{policy="trial"}'] == 0:
            self.assertEqual(client.ask("GET", "/auth/trial", next(clients)).status, 204)

    def test_at_the_ceiling_new_visitors_pass_under_their_network_and_count_as_degraded(self):
        server = self.serve(policy("1000/h"), f"file:{self.scratch}/small?keys=1&max_size=0")
        client = self.connect(server)
        visitors = (forwarded(f"2001:db8:1:{i:x}::1") for i in range(60000))
        next(each for each in visitors if client.ask("GET", "/auth/api", each).status == 429)
        self.assertEqual(server.get("/auth/api", forwarded("192.0.2.7")).status, 204)
        self.assertEqual(server.takes().keys(), {"accepted", "refused"})
        self.assertGreater(server.metrics()['ration_degraded_total{policy="api"}'], 1000)


class Clients(TestCase):
    def assert_charges(self, server, key, headers, **connection):
        before = server.used(key)
        self.assertEqual(server.get("/auth/api", headers, **connection).status, 204)
        self.assertEqual(server.used(key), before + 1, headers)

    def test_forwarded_for_is_read_from_the_right(self):
        server = self.serve(policy("99/h", server="trusted_proxies = 127.0.0.1, 10.0.0.0/8"))
        for key, lines in [("192.0.2.7", ["192.0.2.7"]),
                           ("192.0.2.7", ["198.51.100.1, 192.0.2.7, 10.1.1.1"]),
                           ("192.0.2.7", ["198.51.100.1", "192.0.2.7 ", "10.1.1.1"]),
                           ("192.0.2.7", ["198.51.100.1, " * 1000 + "192.0.2.7"]),
                           ("192.0.2.7", ["::ffff:192.0.2.7"]),
                           ("2001:db8::/64", ["2001:db8::1:2:3:4"]),
                           ("127.0.0.1", [""])]:
            self.assert_charges(server, key, forwarded(*lines))
        self.assert_error(server.get("/auth/api", forwarded("192.0.2.7, unknown")),
                          400, "invalid", "X-Forwarded-For")
        self.assertIn("X-Forwarded-For", server.output())

    def test_forwarded_for_from_anyone_else_is_ignored(self):
        server = self.serve(policy("9/h", server="trusted_proxies = 127.0.0.1"))
        self.assert_charges(server, "127.0.0.2", forwarded("192.0.2.7"), source="127.0.0.2")

    def test_the_ipv6_prefix_can_be_set(self):
        server = self.serve(policy("9/h", "ipv6_prefix = 48"))
        self.assert_charges(server, "2001:db8:1::/48", forwarded("2001:db8:1:2::3"))

    def test_an_ipv4_client_of_an_ipv6_socket_counts_as_ipv4(self):
        server = self.serve(policy("9/h"), listen="[::ffff:127.0.0.1]:0")
        self.assert_charges(server, "127.0.0.2", [], source="127.0.0.2")

    def test_exempt_networks_are_neither_refused_nor_counted(self):
        server = self.serve(policy("1/h", "exempt = 10.0.0.0/8", "key = header:X-Api-Key"))
        for _ in range(2):
            answer = server.get("/auth/api", forwarded("10.1.2.3") + [("X-Api-Key", "k")])
            self.assertEqual((answer.status, answer.limit_fields), (204, {}))
        self.assertEqual(server.takes(), {"exempt": 2})
        self.assert_charges(server, "192.0.2.7", forwarded("10.1.2.3, 192.0.2.7"))

    def test_a_header_is_the_key_whatever_its_case_and_padding(self):
        server = self.serve(policy("9/h", "key = header:X-Api-Key"))
        self.assert_charges(server, "header:k", {"X-Api-Key": "k"})
        self.assert_charges(server, "header:k", {"x-api-key": " k \t"})
        self.assert_charges(server, "header:" + "k" * 4089, {"X-Api-Key": "k" * 4089})
        self.assertEqual(server.used("127.0.0.1"), 0)

    def test_a_missing_or_empty_header_falls_back_to_the_address(self):
        server = self.serve(policy("9/h", "key = header:X-Api-Key"))
        for values in [], [""], ["  "]:
            self.assert_charges(server, "127.0.0.1", [("X-Api-Key", value) for value in values])

    def test_a_spent_key_gets_no_fresh_budget_by_a_second_header(self):
        server = self.serve(policy("1/h", "key = header:X-Api-Key"))
        for spent in "k", "k" * 4090:
            statuses = [server.get("/auth/api", [("X-Api-Key", value) for value in values]).status
                        for values in ([spent], [spent], [spent, spent], ["new", spent])]
            self.assertEqual(statuses, [204, 429, 429, 429])

    def test_the_cookie_header_can_be_the_key(self):
        server = self.serve(policy("9/h", "key = header:Cookie"))
        self.assert_charges(server, "header:a=b; c=d", {"Cookie": "a=b; c=d"})
        self.assertEqual(server.takes(), {"accepted": 1})

    def test_a_header_cannot_spend_the_budget_of_an_address(self):
        server = self.serve(policy("1/h", "key = header:X-Api-Key"))
        self.assert_charges(server, "header:192.0.2.7", {"X-Api-Key": "192.0.2.7"})
        self.assert_charges(server, "192.0.2.7", forwarded("192.0.2.7"))

    def test_the_api_makes_a_clients_key_as_the_policy_would(self):
        self.write("tiers", "2001:db8::/32 pro\n")
        server = self.serve(policy("1/h", "tier.pro = 5/h", "tiers = tiers") +
                            "[policy paths]\nlimits = 1/h\nkey = ip+path\n")

        def call(route, **members):
            return server.send_json(route, **{"policy": "api", "client": "2001:db8::5", **members})

        def status():
            return server.get("/auth/api", forwarded("2001:db8::6")).status
        status()
        self.assertEqual(call("peek").json["remaining"], 4)
        call("block", duration="1h")
        self.assertEqual((status(), call("unblock").status, status()), (429, 200, 204))
        self.assertTrue(call("clear").json["found"])
        for members, words in [({"key": "a"}, "not both"), ({"client": "me"}, "me"),
                               ({"policy": "paths"}, "ip+path"), ({"all": True}, "every key")]:
            self.assert_error(call("clear", **members), 400, "invalid", words)

    def test_the_command_and_the_api_unlock_a_client(self):
        server = self.serve(policy("1/h", "key = header:X-Api-Key"))
        for key, headers in [("192.0.2.7", forwarded("192.0.2.7")),
                             ("2001:db8::/64", forwarded("2001:db8::7")),
                             ("header:k", {"X-Api-Key": "k"})]:
            def twice():
                return [server.get("/auth/api", headers).status for _ in range(2)]
            self.assertEqual(twice(), [204, 429])
            self.ration("clear", key, "--config", self.config, "--policy", "api")
            self.assertEqual(twice(), [204, 429])
            server.call("clear", key=key)
            self.assertEqual(twice(), [204, 429])


if __name__ == "__main__":
    unittest.main()
