"""What every shipped gateway configuration must do. Each class is mixed into a gateways.Site."""
import os
import signal

from cli import pages
from gateways import BALANCER, BEHIND_BALANCER, FAIL_OPEN
from harness import wait_until

ROUTES = f"""
[server]
trusted_proxies = 127.0.0.1, {BALANCER}
[policy site]
match = /*
skip = OPTIONS /*, /assets/*, cdn.example.com/*
limits = 100/h
[policy login]
match = POST shop.example.com/login
key = ip+query:user
limits = 100/h
"""
FORGED = {"Host": "shop.example.com", "X-Forwarded-For": "192.0.2.7",
          "X-Forwarded-Method": "OPTIONS", "X-Forwarded-Host": "cdn.example.com",
          "X-Forwarded-Uri": "/assets/a"}

BY_HEADERS = """
[policy session]
match = /*
key = cookie:session
limits = 1/h
[policy crawlers]
match = /*
match_header = User-Agent: *bot*
limits = 1/h
"""


class EveryFront:
    """What holds whether ration is asked as a server or runs inside the gateway."""

    def used(self, key="127.0.0.1", policy="site"):
        return self.server.used(key, policy)

    def leave(self, remaining):
        """Spends the visitor's budget of 100 for the whole site."""
        self.server.call("take", "site", "127.0.0.1", cost=100 - self.used() - remaining)

    def test_a_visitor_past_the_limit_sees_429_with_retry_after(self):
        self.open_site()
        self.leave(2)
        answers = [self.visit(), self.visit(), self.visit(), self.visit(body=b"form")]
        self.assertEqual([answer.status for answer in answers], [200, 200, 429, 429])
        self.assertNotIn("Retry-After", answers[1].headers)
        for refusal in answers[2:]:
            self.assertIn(int(refusal.headers["Retry-After"]), range(1, 61))
            self.assertRegex(refusal.headers["RateLimit"], r'^"site";r=0;t=\d+$')
            self.assertEqual(refusal.headers.get_all("RateLimit-Policy"), ['"site";q=100;w=60'])
        self.assertEqual(len(self.served), 2)
        self.assertEqual(self.visit(source="127.0.0.2").status, 200)

    def test_no_method_and_no_path_is_a_free_pass(self):
        self.write("www/static/a.css", "")
        self.open_site()
        self.leave(0)
        for method, path in ("OPTIONS", "/index.php"), ("GET", "/assets/a.php"):
            self.assertEqual(self.visit(path, method=method).status, 429)
        self.assertEqual(self.visit("/static/a.css").status, 200)
        self.assertEqual(self.used(policy="static"), 1)

    def test_the_readmes_file_has_no_way_round_it(self):
        self.write("customers.txt", "Bearer abc123 abuser\n")
        site = "".join(pages.blocks(pages.read("README.md"), "ini"))
        self.open_site(site.replace("20/s", "1/h"))
        denied = {"Authorization": "Bearer abc123", "Host": "x"}
        self.assertEqual(self.visit("/v1/orders", denied).status, 429)
        self.server.call("take", "visitor", "127.0.0.1", cost=100)
        for method, path in ("OPTIONS", "/index.php"), ("GET", "/static/index.php"):
            self.assertEqual(self.visit(path, method=method).status, 429)

    def test_cookies_and_other_headers_reach_the_policies(self):
        self.open_site(BY_HEADERS)
        self.assertEqual([self.visit(headers={"Cookie": f"a=1; session={name}"}).status
                          for name in "aba"], [200, 200, 429])
        self.assertEqual([self.visit(headers={"Cookie": f"session={agent}", "User-Agent": agent})
                          .status for agent in ("abot", "person", "bbot")], [200, 200, 429])

    def test_logins_that_succeed_are_given_back_and_guesses_are_not(self):
        self.open_site()
        for _ in range(2):
            for _ in range(6):
                self.assertEqual(self.visit("/login", {"X-Answer": 302}, b"a").status, 302)
            wait_until(lambda: self.used(policy="login") == 0, "the refunds")
        self.assertEqual([self.visit("/login", {"X-Answer": 401}, b"a").status for _ in range(11)],
                         [401] * 10 + [429])
        self.assertEqual(self.used(policy="login-attempts"), 22)

    def test_each_request_is_charged_once_and_arrives_whole(self):
        self.open_site()
        upload = b"x" * 100000
        self.assertEqual(self.visit("/upload", body=upload).body, b"/upload" + upload)
        self.assertEqual(self.visit("/page?deny=all").body, b"/page?deny=all")
        self.assertEqual(self.visit(headers=[("Cookie", "a=" + "x" * 7000)] * 3).status, 200)
        self.assertEqual(self.visit("/status/403").status, 403)
        self.assertEqual(self.visit("/api/a", {"X-Api-Key": "abc"}).status, 200)
        self.assertEqual((self.used(), self.used("header:abc", "api")), (5, 1))

    def assert_forgery_fails(self):
        for path in "/login?user=a", "/assets/../LOGIN/?user=%61":
            self.visit(path, FORGED, b"form", source="127.0.0.2")
        self.assertEqual((self.used("127.0.0.2"), self.used("127.0.0.2+query:a", "login")), (2, 2))

    def test_a_visitor_can_choose_neither_its_address_nor_its_route(self):
        self.open_site(ROUTES)
        self.assert_forgery_fails()

    def test_nor_can_it_through_a_load_balancer(self):
        self.open_site(ROUTES, advice=[BEHIND_BALANCER])
        self.assert_forgery_fails()
        self.open_balancer()
        for policy, key in ("site", "127.0.0.2"), ("login", "127.0.0.2+query:a"):
            self.server.call("clear", policy, key)
        self.assert_forgery_fails()

    def test_a_load_balancer_that_is_not_named_is_the_only_visitor(self):
        self.open_site(ROUTES)
        self.open_balancer()
        self.visit(source="127.0.0.2")
        self.assertEqual((self.used("127.0.0.2"), self.used(BALANCER)), (0, 1))


class EveryGateway(EveryFront):
    def answers_while_ration_hangs_and_is_gone(self):
        self.server.popen.send_signal(signal.SIGSTOP)
        os.waitpid(self.server.popen.pid, os.WUNTRACED)
        try:
            hanging = self.visit("/form", body=b"a")
        finally:
            self.server.popen.send_signal(signal.SIGCONT)
        self.server.stop()
        return hanging, self.visit("/form", body=b"b")

    def test_it_fails_closed(self):
        self.open_site(timeout="200ms")
        for answer in self.answers_while_ration_hangs_and_is_gone():
            self.assertIn(answer.status, (500, 502, 504))
        self.assertEqual(self.served, [])

    def test_it_can_fail_open(self):
        self.open_site(advice=[FAIL_OPEN], timeout="200ms")
        self.assertEqual([(answer.status, answer.body)
                          for answer in self.answers_while_ration_hangs_and_is_gone()],
                         [(200, b"/forma"), (200, b"/formb")])

    def test_failing_open_hides_no_refusal_and_no_error(self):
        too_many = "".join(f"[policy {i}]\nmatch = /crowded\nlimits = 1/s\n" for i in range(33))
        self.open_site(ROUTES + too_many, advice=[FAIL_OPEN])
        self.leave(1)
        self.assertEqual((self.visit("/crash", body=b"a").status, self.served), (502, ["/crash"]))
        self.assertEqual(self.visit().status, 429)
        self.assertIn(self.visit("/crowded").status, (400, 500))
        self.assertEqual(self.served, ["/crash"])


class AddsFields:
    """For gateways that can add to the application's answer."""

    def test_an_accepted_visitor_sees_what_is_left(self):
        self.open_site(ROUTES)
        self.assertEqual(self.visit().limit_fields, {"ratelimit": '"site";r=99;t=3600',
                                                     "ratelimit-policy": '"site";q=100;w=3600'})
        self.assertEqual(self.visit("/assets/a.css").limit_fields, {})


LOCATIONS = """
location /either { satisfy any; allow 127.0.0.2; deny all;
                   auth_basic staff; auth_basic_user_file ../users;
                   proxy_pass http://127.0.0.1:3000; }
location /asks { auth_request /guard; proxy_pass http://127.0.0.1:3000; }
location = /guard { internal; if ($http_x_pass) { return 204; } return 403; }
location /dressed { error_page 403 404 /static/sorry.html; }
location /moved { return 302 /page; }
location /local { allow 127.0.0.1; deny all; proxy_pass http://127.0.0.1:3000; }
location ~ \\.php$ { return 200 "a script ran"; }
"""
ALICE = {"Authorization": "Basic YWxpY2U6c2VjcmV0"}  # alice:secret


class NginxLocations:
    def open_locations(self):
        self.write("users", "alice:{PLAIN}secret\n")
        self.write("www/static/sorry.html", "sorry")
        self.open_site(ROUTES, additions=LOCATIONS)

    def test_ration_never_grants_access(self):
        self.open_locations()
        self.assertEqual(self.visit("/either").status, 401)
        self.assertEqual(self.visit("/asks").status, 403)
        forged = self.visit("/local", {"X-Real-IP": "127.0.0.1"}, source="127.0.0.2")
        self.assertEqual(forged.status, 403)
        self.assertEqual(self.served, [])

    def test_no_location_gets_round_a_limit_or_is_charged_twice(self):
        self.open_locations()
        visits = [("/either", ALICE), ("/either", {}), ("/asks", {"X-Pass": "1"}), ("/asks", {}),
                  ("/dressed", {}), ("/moved", {}), ("/a.php", {}), ("/static/a.php", {})]
        self.assertEqual([self.visit(*visit).status for visit in visits],
                         [200, 401, 200, 403, 404, 302, 200, 404])
        self.assertEqual(self.used(), len(visits))
        self.leave(0)
        for visit in visits:
            answer = self.visit(*visit)
            self.assertEqual((answer.status, "Retry-After" in answer.headers), (429, True), visit)

    def test_nor_does_an_address_that_satisfies_a_location(self):
        self.open_locations()
        self.server.call("take", "site", "127.0.0.2", cost=99)
        self.assertEqual([self.visit("/either", source="127.0.0.2").status for _ in range(2)],
                         [200, 429])
