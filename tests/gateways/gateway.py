"""What every shipped gateway configuration must do, in front of the shipped policy file."""
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import Process, free_port
from rig import ask


class Application(BaseHTTPRequestHandler):
    """Echoes the request, or answers with the status that a path such as /status/403 asks for."""

    def do_GET(self):
        body = self.path.encode() + self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.served += 1
        self.send_response(int(self.path[8:]) if self.path.startswith("/status/") else 200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class GatewayTests:
    """For a rig.TestCase whose command() writes the gateway's files and says how to run it."""

    def setUp(self):
        super().setUp()
        self.application = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Application))
        self.application.served = 0
        threading.Thread(target=self.application.serve_forever, args=[0.01]).start()
        self.addCleanup(self.application.shutdown)
        self.server = self.serve(self.shipped("ration.ini", {"/run/ration": self.scratch}))
        self.port = free_port()
        self.backends = {"127.0.0.1:8429": f"127.0.0.1:{self.server.port}",
                         "127.0.0.1:3000": f"127.0.0.1:{self.application.server_port}"}
        home = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(self.scratch))
        self.gateway = self.enterContext(Process(*self.command(), env=home, cwd=self.scratch))
        self.gateway.wait_for_port(self.port)
        self.gateway.wait_until(lambda: self.visit(source="127.0.0.9").status == 200, "it served")
        self.application.served = 0

    def visit(self, path="/page", headers=(), body=b"", source="127.0.0.1"):
        return ask(self.port, "POST" if body else "GET", path, headers, body, source=source)

    def used(self, address="127.0.0.1"):
        return self.server.used(address, "site")

    def leave(self, remaining):
        """Spends the visitor's budget, and renews its window so that the test cannot outlast it."""
        self.server.call("clear", "site", "127.0.0.1")
        self.server.call("take", "site", "127.0.0.1", cost=100 - remaining)

    def test_a_visitor_past_the_limit_sees_429_with_retry_after(self):
        self.leave(2)
        answers = [self.visit(), self.visit(), self.visit(), self.visit(body=b"form")]
        self.assertEqual([answer.status for answer in answers], [200, 200, 429, 429])
        self.assertNotIn("Retry-After", answers[1].headers)
        for refusal in answers[2:]:
            self.assertIn(int(refusal.headers["Retry-After"]), range(1, 61))
            self.assertRegex(refusal.headers["RateLimit"], r'^"site";r=0;t=\d+$')
            self.assertEqual(refusal.headers.get_all("RateLimit-Policy"), ['"site";q=100;w=60'])
        self.assertEqual(self.application.served, 2)
        self.assertEqual(self.visit(source="127.0.0.2").status, 200)

    def test_each_request_is_charged_once_and_arrives_whole(self):
        upload = b"x" * 100000
        self.assertEqual(self.visit("/upload", body=upload).body, b"/upload" + upload)
        self.assertEqual(self.visit("/page?deny=all").body, b"/page?deny=all")
        self.assertEqual(self.visit(headers=[("Cookie", "a=" + "x" * 7000)] * 3).status, 200)
        self.assertEqual(self.visit("/status/403").status, 403)
        self.assertEqual(self.used(), 4)

    def test_a_visitor_cannot_choose_its_address(self):
        self.visit(headers={"X-Forwarded-For": "192.0.2.7"}, source="127.0.0.2")
        self.assertEqual((self.used("127.0.0.2"), self.used("192.0.2.7")), (1, 0))

    def test_the_site_is_not_served_unlimited_while_ration_is_down(self):
        self.server.stop()
        self.assertGreaterEqual(self.visit().status, 500)
        self.assertEqual(self.application.served, 0)


class FieldsTests:
    """For gateways that can add to the application's answer."""

    def test_an_accepted_visitor_sees_what_is_left(self):
        self.assertEqual(self.visit().limit_fields, {"ratelimit": '"site";r=99;t=60',
                                                     "ratelimit-policy": '"site";q=100;w=60'})
        self.reload(self.server, "[policy site]\nlimits = 1/h\nshadow = true\n")
        self.assertEqual(self.visit().limit_fields, {})
