"""What visitors meet, on the file store and on Redis. It includes the gateways' own tests."""
import time
import unittest

import behaviour
import harness
import site_rig
from behaviour import ALICE
from site_rig import policy

REDIRECTS = """
location /docs/ { index index.html; }
location /tries { try_files /none @application; }
location @application { proxy_pass http://127.0.0.1:3000; }
location /missing { error_page 404 = /page; }
location /rewritten { rewrite ^ /tries last; }
location /parts.html { ssi on; mirror /page; }
location /returns { error_page 418 = /tries; return 418; }
"""
SETTINGS = """
location /free { ration off; error_page 404 = /page; }
location /named { ration named; try_files /none /page; }
location /handed-on { ration named; rewrite ^ /page last; }
location /later { try_files /none /named; }
location /again { try_files /none /site; }
location /site { ration site; return 200; }
"""
RETURNS = """
if ($arg_closed) { return 503 "closed"; }
location /text { return 200 "text"; }
location /empty { return 204; }
location /gone { return 410; }
location /small { client_max_body_size 1; }
location /dressed { error_page 429 /static/slow.html; return 302 /page; }
"""
USERS = """
location /private { auth_basic staff; auth_basic_user_file ../users;
                    proxy_pass http://127.0.0.1:3000; }
location /asks { auth_request /who; auth_request_set $account $http_x_token;
                 proxy_pass http://127.0.0.1:3000; }
location = /who { internal; return 204; }
"""


class Requests(behaviour.EveryFront, behaviour.AddsFields, behaviour.NginxLocations):
    def test_a_request_is_charged_once_wherever_nginx_sends_it(self) -> None:
        self.write("www/docs/index.html", "index")
        self.write("www/parts.html", '<!--# include virtual="/page" -->')
        self.open_site(policy("100/h"), additions=REDIRECTS)
        paths = "/docs/", "/tries", "/missing", "/rewritten", "/parts.html", "/returns"
        for count, path in enumerate(paths, 1):
            answer = self.visit(path)
            self.assertEqual((answer.status, self.used()), (200, count), path)
            [field] = answer.headers.get_all("RateLimit")
            self.assertRegex(field, f'^"site";r={100 - count};')

    def test_an_error_page_does_not_change_the_method_that_is_matched(self) -> None:
        self.open_site(policy("100/h", match="POST /*"),
                       additions=REDIRECTS.replace("/tries;", "/page;"))
        self.assertEqual((self.visit("/returns", body=b"a").status, self.used()), (200, 1))

    def test_a_location_can_be_exempt_or_name_its_policy(self) -> None:
        self.write("www/free/file", "")
        self.open_site(policy("100/h") + "[policy named]\nlimits = 100/h\n", additions=SETTINGS)
        expected = [("/free/file", 0, 0), ("/named", 0, 1), ("/handed-on", 0, 2), ("/later", 1, 3),
                    ("/again", 2, 3), ("/free/missing", 3, 3)]
        for path, *counts in expected:
            self.assertEqual([self.visit(path).status, self.used(), self.used(policy="named")],
                             [200, *counts], path)

    def test_a_server_can_be_exempt_but_for_a_location(self) -> None:
        self.open_site(policy("1/h"),
                       additions="ration off; location /on { ration on; return 200; }")
        self.assertEqual(self.statuses("/on", "/page", "/page", "/on"), [200, 200, 200, 429])

    def test_what_nginx_answers_by_itself_is_limited_too(self) -> None:
        self.write("www/static/slow.html", "slow down")
        self.open_site(policy("7/h"), additions=RETURNS)
        requests = [("GET", "/?closed=1"), ("HEAD", "/text"), ("GET", "/text"), ("GET", "/empty"),
                    ("POST", "/gone", {}, b"form"), ("GET", "/dressed")]
        client = self.enterContext(site_rig.rig.Client(self.port))
        answers = [client.ask(*request) for request in requests]
        self.assertEqual([answer.status for answer in answers], [503, 200, 200, 204, 410, 302])
        self.assertEqual([answer.body for answer in answers[:4]], [b"closed", b"", b"text", b""])
        self.assertEqual(self.visit("/small", body=b"large").status, 413)
        for request in requests:
            answer = client.ask(*request)
            self.assertEqual((answer.status, answer.headers["Location"]), (429, None), request)
            self.assertIn("Retry-After", answer.headers)
        self.assertEqual(answer.body, b"slow down")

    def test_over_http_2(self) -> None:
        port = harness.free_port()
        self.open_site(policy("2/h"), additions=f"listen 127.0.0.1:{port} http2; {RETURNS}")
        curl = "curl --noproxy * --http2-prior-knowledge -so /dev/null -w %{http_code}".split()
        statuses = [harness.run(*curl, f"http://127.0.0.1:{port}{path}").stdout
                    for path in ["/text", "/page"] * 2]
        self.assertEqual(statuses, ["200", "200", "429", "429"])

    def test_the_client_is_the_one_that_realip_gives(self) -> None:
        realip = "set_real_ip_from 127.0.0.1; real_ip_header X-Forwarded-For;"
        self.open_site(policy("100/h"), additions=f"""
            location /proxied {{ {realip} proxy_pass http://127.0.0.1:3000; }}
            location /returns {{ {realip} return 200; }}""")
        self.statuses("/proxied", "/returns", "/page", headers={"X-Forwarded-For": "2001:db8::7"})
        self.assertEqual((self.used("2001:db8::/64"), self.used()), (2, 1))

    def test_a_request_may_have_many_headers(self) -> None:
        self.open_site(policy("1/h", "key = header:X-Last"))
        many = {f"X-{i}": i for i in range(60)}
        self.assertEqual([self.visit(headers={**many, "X-Last": last}).status for last in "aba"],
                         [200, 200, 429])

    def test_error_page_can_dress_a_refusal(self) -> None:
        self.open_site(policy("1/h"), additions="""error_page 429 @slow;
            location @slow { return 429 "$ration_policy says $ration_status"; }""")
        self.visit()
        answer = self.visit(body=b"form")
        self.assertEqual((answer.status, answer.body), (429, b"site says refused"))
        self.assertEqual(set(answer.limit_fields), {"retry-after", "ratelimit", "ratelimit-policy"})

    def test_the_variables_serve_logs_and_upstream_headers(self) -> None:
        self.open_site(policy("2/h", "exempt = 127.0.0.2", match="/a*") +
                       policy("1/h", "shadow = true", name="trial", match="/trial"), additions="""
            location /ask { proxy_pass http://127.0.0.1:3000;
                            proxy_set_header X-Answer 20$ration_remaining; }""")
        visits = [("/ask", 1), ("/a", 1), ("/a", 1), ("/a", 2), ("/b", 1)] + [("/trial", 1)] * 2
        for count, (path, host) in enumerate(visits, 1):
            self.visit(path, source=f"127.0.0.{host}")
            lines = self.logged(count)
        self.assertEqual(lines[:5], ["201 accepted site 1", "200 accepted site 0",
                                     "429 refused site 0", "200 exempt - -", "200 - - -"])
        self.assertRegex(lines[6], "^200 shadow_refused trial ")

    def test_responses_are_counted_without_a_log(self) -> None:
        self.open_site(policy("3/h", "count = 404", "penalty = 1h"))
        self.assertEqual(self.statuses(*["/page"] * 5), [200] * 5)
        self.assertEqual(self.statuses("/status/404", "/static/a", "/static/b"), [404] * 3)
        self.wait_for_used(3)
        self.assertEqual(self.visit().status, 429)
        self.assertTrue(self.server.call("peek", "site", "127.0.0.1").json["blocked"])

    def test_a_lease_is_held_until_the_response_ends_or_the_visitor_leaves(self) -> None:
        self.open_site(policy("2 concurrent lease=1s"))
        stays, leaves = self.send("/slow"), self.send("/slow")
        harness.wait_until(lambda: len(self.served) == 2, "both to arrive")
        time.sleep(1.3)  # longer than the lease
        self.assertEqual(self.visit().status, 429)
        leaves.close()
        self.wait_for_used(1)
        self.application.may_answer.set()
        self.assertEqual(stays.answer().status, 200)
        self.wait_for_used(0)

    def test_a_lease_is_freed_at_once(self) -> None:
        self.open_site(policy("1 concurrent lease=1h", "wait = 50s"))
        self.assertEqual(self.statuses("/page", "/static/none", "/page"), [200, 404, 200])

    def test_a_variable_is_read_once_access_has_verified_it(self) -> None:
        self.write("users", "alice:{PLAIN}secret\n")
        self.open_site(policy("100/h") +
                       policy("2/h", "key = variable:remote_user", name="user", match="/private") +
                       policy("1/h", "key = variable:account", name="account", match="/asks"),
                       additions=USERS)
        wrong = {"Authorization": "Basic YWxpY2U6d3Jvbmc="}  # alice:wrong
        self.assertEqual(self.statuses(*["/private"] * 3, headers=wrong), [401, 401, 429])
        self.assertEqual([self.visit("/private", ALICE, source=f"127.0.1.{i}").status
                          for i in (1, 2, 3)], [200, 200, 429])
        self.assertEqual([self.visit("/asks", {"X-Token": token}, source="127.0.2.1").status
                          for token in "aba"], [200, 200, 429])
        # A refusal by the second check undoes the first, but not for a wrong password.
        self.wait_for_used(0, "127.0.1.3")
        self.wait_for_used(2, "127.0.2.1")
        self.assertEqual(self.used(), 3)

    def test_a_visitor_waits_for_its_turn(self) -> None:
        self.open_site(policy("1/200ms bucket", "wait = 50s"), additions=RETURNS)
        began = time.monotonic()
        self.assertEqual(self.statuses("/page", "/text", "/page"), [200] * 3)
        self.assertGreater(time.monotonic() - began, 0.39)

    def test_a_waiter_holds_nobody_up_and_gives_its_turn_back_by_hanging_up(self) -> None:
        self.workers = 1
        self.open_site(policy("1 concurrent lease=1h", "wait = 50s") +
                       policy("100/h", name="all"), additions=RETURNS)
        holder = self.send("/slow")
        harness.wait_until(lambda: self.served, "the holder to arrive")
        leavers = [self.send("/left"), self.send("/text")]
        stayer = self.send("/stayed")
        self.assertEqual(self.visit("/other", source="127.0.0.2").status, 200)
        for leaver in leavers:
            leaver.close()
        self.assertEqual([line.split()[1] for line in self.logged(3)].count("abandoned"), 2)
        self.application.may_answer.set()
        self.assertEqual((holder.answer().status, stayer.answer().status), (200, 200))
        self.assertEqual(self.served, ["/slow", "/other", "/stayed"])
        self.wait_for_used(2, policy="all")

    def test_a_request_that_cannot_be_judged_does_not_pass(self) -> None:
        self.open_site("".join(policy("1/s", name=str(i)) for i in range(33)), additions=RETURNS)
        self.assertEqual((self.statuses("/page", "/text"), self.served), ([400, 400], []))
        self.assertIn("32", self.gateway.output())


class OnFile(Requests, site_rig.Site):
    pass


class OnRedis(Requests, site_rig.OnRedis):
    pass


if __name__ == "__main__":
    unittest.main()
