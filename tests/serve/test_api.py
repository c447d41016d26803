"""/v1, /metrics and /healthz."""
import json
import unittest

from harness import SOURCE, wait_until
from operations import OperationTests
from rig import JSON, TestCase, ask, policy

DOCUMENT = json.loads((SOURCE / "deploy/openapi.json").read_text())


class Operations(OperationTests, TestCase):
    def test_the_store_grows_in_use(self):
        server = self.serve(policy("1/h"))
        server.call("take")
        grown = server.send_json("resize", keys=50000, log_space="2M").json
        self.assertEqual((grown["capacity"], grown["log_space"]), (50000, 2 * 2**20))
        self.assertEqual(server.send_json("resize", log_space=2**22).json["log_space"], 2**22)
        self.assertEqual(server.call("take").status, 429)
        for members in {}, {"keys": 10}, {"keys": "many"}, {"log_space": "lots"}, {"log_space": -1}:
            self.assertEqual(server.send_json("resize", **members).status, 400, members)

    def test_a_list_of_blocks_says_when_it_is_not_whole(self):
        server = self.serve(policy("1/h"), "memory:")
        client = self.connect(server)
        for batch in range(0, 10001, 73):
            body = '{"policy": "api", "key": "%05d", "duration": "1h"}'
            client.socket.sendall("".join(
                f"POST /v1/block HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: "
                f"{len(body % key)}\r\n\r\n{body % key}" for key in range(batch, batch + 73)
            ).encode())
            received = b""
            while received.count(b"}") < 73:
                received += client.socket.recv(65536)
        listed = server.get("/v1/blocks").json
        self.assertEqual((len(listed["blocks"]), listed["truncated"]), (10000, True))

    def test_take_peek_give_back_and_clear_work_on_one_count(self):
        server = self.serve(policy("5/h"))
        self.assertEqual(server.call("take", cost=4).json["remaining"], 1)
        refusal = server.call("take", cost=2.0)
        self.assertEqual((refusal.status, refusal.json["accepted"]), (429, False))
        self.assertEqual(int(refusal.headers["Retry-After"]), refusal.json["retry_after"])
        peek = server.call("peek", cost=2)
        self.assertEqual((peek.status, peek.json["accepted"], peek.json["used"]), (200, False, 4))
        self.assertEqual(server.call("give-back", cost=3).json, {"refunded": True})
        self.assertEqual(server.used("alice"), 1)
        self.assertEqual(server.call("clear").json, {"cleared": True, "found": True})
        self.assertEqual(server.call("clear").json, {"cleared": True, "found": False})
        self.assertEqual(server.call("give-back").json, {"refunded": False})

    def test_the_json_is_the_commands(self):
        for settings in [], ["shadow = true"], ["wait = 1s"]:
            server = self.serve(policy("5/h, 9/day sliding", *settings))
            for route in "peek", "take", "give-back", "clear":
                printed = self.ration_json(route, "bob", "--config", self.config, "--policy", "api")
                self.assertEqual(server.call(route).json, printed)

    def test_a_receipt_refunds_once(self):
        server = self.serve(policy("5/h"))
        self.assertNotIn("receipt", server.call("take", receipt=False, cost=None).json)
        receipt = server.call("take", cost=3, receipt=True).json["receipt"]
        self.assertIsNone(server.call("take", cost=3, receipt=True).json["receipt"])
        refunds = [server.call("give-back", receipt=receipt).json["refunded"] for _ in range(2)]
        self.assertEqual((refunds, server.used("alice")), ([True, False], 1))

    def test_any_text_is_a_key_of_its_own(self):
        server = self.serve(policy("1/h"))
        for key in "a", "a\0b", "a\r\nX: y", "zoë", "\x01" * 4096:
            self.assertEqual([server.call("take", key=key).status for _ in range(2)], [200, 429])

    def test_a_body_may_come_in_chunks_and_with_a_byte_order_mark(self):
        client = self.connect(self.serve(policy("1/h")))
        client.send("POST", "/v1/take", {**JSON, "Transfer-Encoding": "chunked"})
        for chunk in b'\xef\xbb\xbf{"policy": "api",', b'\r\n"key": "alice"}\r\n', b"":
            client.socket.sendall(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.assertEqual(client.answer().json["used"], 1)

    def test_a_bad_body_gets_its_cause_and_changes_nothing(self):
        server = self.serve(policy("5/h"))
        server.call("take")
        for body, words in [(b"", "not JSON"), (b"policy=api", "not JSON"), (b"[]", "an object"),
                            (b'{"key": "\xff"}', "not JSON"), (b"[" * 30000, "not JSON"),
                            (b'{"key": "a", "key": "b"}', "duplicate"),
                            (b'{"key": "a"}', '"policy"'), (b'{"policy": "api"}', '"key"')]:
            self.assert_error(server.post("take", body), 400, "invalid", words)
        for route, name, values in [("take", "key", ["", 7, None, "k" * 4097]),
                                    ("take", "policy", ["api\0", 7]),
                                    ("take", "cost", [0, -1, 1.5, "2", True, 2**31, 1e300]),
                                    ("take", "costs", [2, [2], {"a": -1}, {"a": "1"}]),
                                    ("take", "force", ["yes", 1]),
                                    ("take", "wait", [-1, "5", True, 2**31]),
                                    ("take", "all", [[], {}, True, [{"policy": "api"}]]),
                                    ("take", "tier", ["pro", 7]),
                                    ("take", "cots", [2, None]),
                                    ("peek", "force", [True]),
                                    ("block", "duration", [None, 0, 1.5, 2**31, True]),
                                    ("clear", "all", ["yes", True]),
                                    ("settle", "receipt", [None, True]),
                                    ("release", "receipt", [None, "nonsense"]),
                                    ("take", "receipt", ["text"]),
                                    ("clear", "receipt", [True]),
                                    ("give-back", "receipt", [True, None, "", "nonsense"])]:
            for value in values:
                self.assert_error(server.call(route, **{name: value}), 400, "invalid", name)
        for item, words in [("api", "an object"), ({"policy": "api"}, '"key"'),
                            ({"policy": "api", "key": "a", "cots": 1}, "cots")]:
            self.assert_error(server.send_json("take", all=[item]), 400, "invalid", words)
        self.assert_error(server.call("take", cost=6), 400, "never_fits", "never fit")
        self.assert_error(server.call("take", "apx"), 404, "not_found", '"apx"')
        self.assertEqual((server.used("alice"), server.takes()), (1, {"accepted": 1}))

    def test_a_clients_text_stays_text_in_answers_and_the_log(self):
        server = self.serve(policy("5/h"))
        for answer in [server.get("/auth/\x1b[2J\xff"), server.get('/"\x1b[2J\xff'),
                       server.call("take", "\x1b[2J\r\n"), server.call("take", **{"\x1b[2J": 1}),
                       server.post("take", b'{"a" \x1b[2J')]:
            self.assertRegex(answer.json["error"], r"\A[ -~]*\\x1b[ -~]*\Z")
        self.assertIn(r"\x1b[2J\xff", server.output())

    def test_a_parameter_that_would_be_ignored_is_an_error(self):
        server = self.serve(policy("5/h"))
        for target in "/v1/top?policy=api", "/v1/blocks?polcy=api", "/v1/stats?policy":
            self.assert_error(server.get(target), 400, "invalid", 'no parameter "pol')
        self.assertEqual(server.get("/v1/top?").status, 200)

    def test_every_tier_of_a_policy_with_a_lease_returns_a_receipt(self):
        server = self.serve(policy("1 concurrent", "tier.partner = unlimited", "tier.pro = 5/h"))
        for tier in "partner", "pro":
            receipt = server.call("take", tier=tier).json["receipt"]
            self.assertEqual([server.call(route, tier=tier, receipt=receipt).json
                              for route in ("extend", "release")],
                             [{"extended": True}, {"released": False}])

    def test_a_wrong_method_or_route_says_what_there_is(self):
        server = self.serve(policy("5/h"))
        self.assert_error(server.get("/v1/taek"), 404, "not_found", "/v1/take")
        for method, path, allowed in [("GET", "/v1/clear", "POST"),
                                      ("POST", "/healthz", "GET, HEAD")]:
            answer = ask(server.port, method, path)
            self.assertEqual((answer.status, answer.headers["Allow"]), (405, allowed))
        self.assertEqual(ask(server.port, "HEAD", "/healthz").status, 200)


class Guard(TestCase):
    def test_a_token_guards_every_route_of_the_api_and_no_other(self):
        server = self.serve(policy("9/h", server="token = sesame"))
        for path, (method,) in DOCUMENT["paths"].items():
            if path.startswith("/v1/"):
                answer = ask(server.port, method.upper(), path, JSON)
                self.assertEqual(answer.headers["WWW-Authenticate"], "Bearer", path)
        for route in "take", "clear":
            for wrong in ["Bearer", "Bearer sesam", "Bearer sesamE", "Bearer sesamesesame",
                          "Bearersesame", "Basic sesame", "sesame"]:
                self.assert_error(server.call(route, headers={"Authorization": wrong}),
                                  401, "unauthorized", "Bearer TOKEN")
            for right in "Bearer sesame", "bearer  sesame ":
                headers = {"Authorization": right, "Host": "ration.example"}
                self.assertEqual(server.call(route, headers=headers).status, 200)
        paths = "/auth/api", "/metrics", "/healthz", "/readyz"
        self.assertEqual([server.get(path).status for path in paths], [204, 200, 200, 200])

    def test_only_the_json_content_type_is_served(self):
        server = self.serve(policy("9/h"))
        self.assertEqual(server.post("clear", b"{}", headers={}).status, 415)
        for kind in ["text/plain", "text/plain; application/json", "application/jsonp",
                     "application/x-www-form-urlencoded", "application/json, text/plain"]:
            self.assert_error(server.call("clear", headers={"Content-Type": kind}),
                              415, "unsupported_media_type", "application/json")
        headers = {"Content-Type": "Application/JSON ; charset=utf-8"}
        self.assertEqual(server.call("clear", headers=headers).status, 200)

    def test_without_a_token_web_pages_are_kept_out(self):
        server = self.serve(policy("9/h"))
        server.call("take")
        for headers in [{"Host": "rebound.example:8429"}, {"Host": "localhost.example"},
                        {"Host": "127.0.0.1.example"}, {"Host": "0.0.0.0:8429"},
                        {"Origin": "http://localhost:3000"}, {"Origin": "null"}]:
            self.assert_error(server.call("clear", headers=headers), 403, "forbidden", "token")
            self.assertEqual(server.get("/v1/top", headers).status, 403)
        preflight = ask(server.port, "OPTIONS", "/v1/clear", {"Origin": "https://page.example"})
        self.assertEqual(preflight.status, 405)
        for host in "localhost", "LOCALHOST:8429", "127.0.0.1:8429", "[::1]:8429":
            self.assertEqual(server.call("peek", headers={"Host": host}).json["used"], 1)


class Metrics(TestCase):
    def test_takes_are_counted_by_policy_and_never_by_key(self):
        server = self.serve(policy("1/h") + "[policy trial]\nlimits = 1/h\nshadow = true\n")
        for name in "api", "api", "trial", "trial", "trial":
            server.call("take", name)
            server.call("peek", name)
        self.assertEqual(server.takes(), {"accepted": 1, "refused": 1})
        self.assertEqual(server.takes("trial"), {"accepted": 1, "shadow_refused": 2})
        self.assertNotIn(b"alice", server.get("/metrics").body)

        metrics = server.metrics()
        buckets = [count for name, count in metrics.items() if '_bucket{policy="trial"' in name]
        self.assertEqual((buckets, buckets[-1]), (sorted(buckets), 3))
        self.assertEqual(metrics['ration_take_duration_seconds_count{policy="trial"}'], 3)

    def test_the_fullness_of_the_store_is_reported(self):
        server = self.serve(policy("1/h"))
        stats = server.get("/v1/stats").json
        wait_until(lambda: server.metrics().get("ration_store_max_size_bytes") == stats["max_size"])
        self.assertEqual(server.metrics()["ration_store_size_bytes"], stats["size"])
        for key in "abc":
            server.call("take", key=key)
        server.wait_for_metric("ration_store_keys", 3)
        server.wait_for_metric('ration_policy_keys{policy="api"}', 3)

    def test_every_sample_follows_its_type_and_is_in_the_manual(self):
        manual = (SOURCE / "docs/server.md").read_text()
        for line in self.serve(policy("1/h")).get("/metrics").body.decode().splitlines():
            if line.startswith("# TYPE"):
                family = line.split()[2]
                self.assertIn(f"`{family}`", manual)
            elif not line.startswith("# HELP"):
                label = r'\w+="[^"]+"'
                self.assertRegex(line, rf"^{family}(_bucket|_sum|_count)?({{{label}(,{label})*}})? "
                                       r"[0-9.]+$")


class Description(TestCase):
    """Holds the server to deploy/openapi.json."""

    types = {"object": dict, "array": list, "string": str, "integer": int, "boolean": bool,
             "null": type(None)}

    def resolve(self, node):
        if "$ref" not in node:
            return node
        _, kind, name = node["$ref"].rsplit("/", 2)
        return DOCUMENT["components"][kind][name]

    def assert_conforms(self, value, schema):
        schema = self.resolve(schema)
        names = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        self.assertIn(type(value), [self.types[name] for name in names], schema)
        if isinstance(value, dict):
            self.assertLessEqual(set(schema.get("required", ())), set(value))
            for name, member in value.items():
                self.assert_conforms(member, schema.get("additionalProperties") or
                                     schema["properties"][name])
        elif isinstance(value, list):
            for item in value:
                self.assert_conforms(item, schema["items"])

    def assert_described(self, answer, operation):
        response = self.resolve(operation["responses"][str(answer.status)])
        described = {name.lower() for name in response.get("headers", ())}
        self.assertLessEqual(set(answer.limit_fields), described)
        if answer.body:
            kind = answer.headers.get_content_type()
            value = answer.json if kind == "application/json" else answer.body.decode()
            self.assert_conforms(value, response["content"][kind]["schema"])

    def answers_to_post(self, server, route, content):
        example = content["example"]
        self.assert_conforms(example, content["schema"])
        if example.get("receipt") == "RECEIPT":
            taken = server.send_json("take", **{**example, "receipt": True})
            example = {**example, "receipt": taken.json["receipt"]}
        answers = [server.send_json(route, **example) for _ in range(3)]
        self.assertEqual(answers[0].status, 200, answers[0].body)
        return [*answers, server.send_json(route, **{**example, "policy": "apx"}),
                server.send_json(route, **example, unknown=1), server.post(route, b"", headers={}),
                server.post(route, b"", {"Origin": "null"})]

    def test_the_examples_and_their_answers_are_as_described(self):
        server = self.serve(policy("2/h, 9/day", "wait = 1ms", "match = /*", "tier.pro = 9/h") +
                            "[policy llm]\nlimits = 9000 tokens/h\n"
                            "[policy exports]\nlimits = 3 concurrent\n")
        statuses = set()
        for path, operations in DOCUMENT["paths"].items():
            (method, operation), = operations.items()
            if method == "post":
                answers = self.answers_to_post(
                    server, path.removeprefix("/v1/"),
                    operation["requestBody"]["content"]["application/json"])
            else:
                answers = [server.get(path.replace("{policy}", name) + query,
                                      {"X-Forwarded-Uri": "/"})
                           for name in ("api", "apx")
                           for query in ("", "", "", "?deny=403", "?deny=1", "?policy=apx")]
            for answer in answers:
                self.assert_described(answer, operation)
                statuses.add(answer.status)
        self.assertEqual(statuses, {200, 204, 400, 403, 404, 415, 429})

    def test_every_route_is_described_and_in_the_manual(self):
        routes = self.serve(policy("1/h")).get("/").json["error"].split("there are ")[1]
        self.assertCountEqual(routes.replace("POLICY", "{policy}").split(", "), DOCUMENT["paths"])
        manual = (SOURCE / "docs/server.md").read_text()
        for route in routes.split(", "):
            self.assertIn(f"{route}`", manual)


if __name__ == "__main__":
    unittest.main()
