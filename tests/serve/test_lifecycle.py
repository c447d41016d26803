"""Starting, limits, reloading and stopping."""
import os
import resource
import select
import signal
import socket
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import RATION, Process, free_port, wait_until
from rig import JSON, Client, Server, TestCase, ask, policy


class Starting(TestCase):
    def assert_does_not_start(self, words, config, listen="127.0.0.1:0", *more, **options):
        self.assert_fails(words, "serve", "--config", self.write("bad.ini", config),
                          "--listen", listen, *more, **options)

    def test_the_file_gives_the_address_and_the_store(self):
        port = free_port()
        config = self.write("ration.ini", f"[store]\nurl = {self.store}\n" +
                            policy("5/h", server=f"listen = 127.0.0.1:{port}"))
        server = self.adopt(Server(RATION, "serve", "--config", config))
        self.assertEqual(server.port, port)
        self.ration("take", "alice", "--config", config, "--policy", "api")
        self.assertEqual(server.used("alice"), 1)

    def test_listening_beyond_loopback_needs_a_token(self):
        for listen in "0.0.0.0:0", "[::]:0", "192.0.2.1:0", "[::ffff:192.0.2.1]:0":
            self.assert_does_not_start("set token", policy("1/h"), listen)

    def test_a_bad_address_is_explained(self):
        for listen in "8429", ":8429", "localhost", "127.0.0.1:65536", "::1:8429", "[::1]":
            self.assert_does_not_start("write HOST:PORT", policy("1/h"), listen)
        with socket.create_server(("127.0.0.1", 0)) as taken:
            self.assert_does_not_start("already in use", policy("1/h"),
                                       f"127.0.0.1:{taken.getsockname()[1]}")

    def test_a_bad_file_or_store_is_explained(self):
        self.assert_does_not_start("bad.ini:4", policy("1/month"))
        self.assert_does_not_start("[policy NAME]", "[server]\nworkers = 1")
        self.assert_does_not_start("no store", policy("1/h"), "127.0.0.1:0", "--store", "sql:")
        self.assert_does_not_start("missing/store", policy("1/h"), "127.0.0.1:0",
                                   "--store", "file:missing/store", status=3)

    def test_the_files_warnings_are_logged(self):
        self.assertIn("token", self.serve(policy("1/h", server="token = $TOKEN")).output())

    def test_sighup_during_the_start_is_a_reload(self):
        os.mkfifo(config := self.scratch / "ration.ini")
        server = self.adopt(Process(RATION, "serve", "--config", config, "--listen", "127.0.0.1:0"))
        with open(config, "w") as pipe:  # which the server is reading now
            server.popen.send_signal(signal.SIGHUP)
            self.write("next.ini", policy("1/h")).replace(config)
            pipe.write(policy("1/h"))
        server.wait_for_output("reloaded")

    def test_it_serves_and_stops_cleanly_without_stdout(self):
        port = free_port()
        server = self.adopt(Process(RATION, "serve", "--config", self.write("a.ini", policy("1/h")),
                                    "--listen", f"127.0.0.1:{port}",
                                    preexec_fn=lambda: os.close(1)))
        server.wait_for_port(port)
        self.assertEqual(ask(port, "GET", "/auth/api").status, 204)

    def test_a_low_limit_on_open_files_lowers_max_connections_and_says_so(self):
        server = self.serve(
            policy("1/h", server="workers = 1"),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 153)))
        self.assertIn("room for 20 connections, not 10000", server.output())
        clients = [self.connect(server) for _ in range(21)]
        self.assertEqual(clients[-1].answer().status, 503)


class Limits(TestCase):
    def test_a_header_may_be_40_kib(self):
        server = self.serve(policy("9/h"))
        for name in "X-Padding", "Cookie":
            self.assertEqual(server.get("/auth/api", {name: "a=" + "x" * 40800}).status, 204)
            self.assert_error(server.get("/auth/api", {name: "a=" + "x" * 41000}),
                              431, "too_large", "40 KiB")
        self.assertEqual(server.get("/auth/api", {"X-Padding": "x" * 60000}).status, 431)
        self.assertEqual(server.used("127.0.0.1"), 2)

    def test_what_gateways_pass_on_is_served(self):
        client = self.connect(self.serve(policy("9/h")))
        for headers in [[("Cookie", "; ".join(f"cookie{i}={'x' * 42}" for i in range(600)))],
                        [("Cookie", "a=b;" * 8000)], [("Cookie", "a=\x01\x7f\xff")],
                        [("Connection", "Upgrade"), ("Upgrade", "websocket")],
                        [("Cookie", f"c{i}=abc") for i in range(600)],
                        [(f"X-Header-{i}", "x" * 310) for i in range(100)]]:
            self.assertEqual(client.ask("GET", "/auth/api", headers).status, 204)

    def test_a_nul_cannot_split_a_header_in_two(self):
        server = self.serve(policy("9/h"))
        self.assert_error(server.get("/auth/api", {"A": "b\0X-Forwarded-For\0 192.0.2.1"}),
                          400, "invalid", "NUL")

    def test_a_header_may_have_800_lines(self):
        server = self.serve(policy("999/h"))
        statuses = [server.get("/auth/api", [("A", "b")] * lines).status
                    for lines in range(790, 810)]
        self.assertEqual(statuses, [204] * 10 + [431] * 10)
        self.assertEqual(server.used("127.0.0.1"), statuses.count(204))

    def test_a_body_may_be_32_kib_and_a_larger_one_is_refused_before_it_ends(self):
        server = self.serve(policy("9/h"))
        largest = b'{"policy": "api", "key": "alice"}'.ljust(32768)
        self.assertEqual(server.post("take", largest).status, 200)
        announced = self.connect(server).send("POST", "/v1/take", {**JSON, "Content-Length": 32769})
        endless = self.connect(server).send("POST", "/v1/take", {"Transfer-Encoding": "chunked"})
        endless.socket.sendall(b"ffffff\r\n" + b" " * 32769)
        for client in announced, endless:
            self.assert_error(client.answer(), 413, "too_large", "32 KiB")
            self.assertTrue(client.is_closed())

    def test_a_connection_past_the_limit_gets_503_until_there_is_room(self):
        server = self.serve(policy("9/h", server="max_connections = 3"))
        clients = [self.connect(server) for _ in range(4)]
        self.assert_error(clients[3].answer(), 503, "unavailable", "too many connections")
        self.assertIn(b"\nration_connections_refused_total 1\n",
                      clients[0].ask("GET", "/metrics").body)
        clients[1].close()
        wait_until(lambda: b"\nration_connections 2\n" in clients[0].ask("GET", "/metrics").body)
        self.assertEqual(server.get("/healthz").status, 200)

    def test_silent_idle_and_trickling_connections_are_closed(self):
        server = self.serve(policy("9/h"))
        idle = self.connect(server)
        idle.ask("GET", "/healthz")
        self.reload(server, policy("9/h", server="idle_timeout = 500ms"))
        self.assertEqual(idle.ask("GET", "/healthz").status, 200)
        silent, trickling = self.connect(server), self.connect(server)
        trickling.socket.send(b"GET /")

        def trickle():
            try:
                trickling.socket.send(b"G")
            except ConnectionError:
                return True
            return select.select([trickling.socket], [], [], 0)[0]
        wait_until(trickle, "the server to hang up")
        self.assertEqual([client.is_closed() for client in (idle, silent, trickling)], [True] * 3)

    def test_what_is_not_http_leaves_no_connection_behind(self):
        server = self.serve(policy("9/h", server="idle_timeout = 1s"))
        for text in [b"", b"\x16\x03\x01\x00\r\n\r\n",
                     b"GET /auth/api HTTP/1.1\r\nno colon\r\n\r\n",
                     b"POST /v1/take HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
                     b"POST /v1/take HTTP/1.1\r\nContent-Length: 9\r\n\r\n{",
                     b"POST /v1/take HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\nz\n"]:
            with Client(server.port) as client:
                client.socket.sendall(text)
        server.wait_for_metric("ration_connections", 1)
        self.assertEqual(server.takes(), {})


class Reloading(TestCase):
    def test_counts_metrics_and_connections_are_kept(self):
        server = self.serve(policy("2/h"))
        client = self.connect(server)

        def statuses(name):
            return [client.ask("GET", f"/auth/{name}").status for _ in range(3)]
        self.assertEqual(statuses("api"), [204, 204, 429])
        self.reload(server, "[policy new]\nlimits = 2/h\n" + policy("3/h"))
        self.assertEqual(statuses("api"), [204, 429, 429])
        self.assertEqual(statuses("new"), [204, 204, 429])
        self.assertEqual(server.takes(), {"accepted": 3, "refused": 3})

    def test_a_bad_file_keeps_the_old_policies_and_says_why(self):
        server = self.serve(policy("5/h"))
        for config, words in [(policy("1/month"), "ration.ini:4"),
                              ("[server]\nworkers = 1", "nothing to serve")]:
            self.assertIn(words, self.reload(server, config))
            self.assertEqual(server.call("take").json["limit"], 5)
        self.config.unlink()
        self.assertIn("No such file", server.hang_up())
        self.assertEqual(server.metrics()["ration_reload_failed"], 1)
        self.reload(server, policy("6/h"))
        self.assertEqual(server.metrics()["ration_reload_failed"], 0)

    def test_requests_are_served_while_the_file_is_being_read(self):
        server = self.serve(policy("5/h"))
        self.config.unlink()
        os.mkfifo(self.config)
        server.popen.send_signal(signal.SIGHUP)
        with open(self.config, "w") as pipe:
            self.assertEqual(server.call("take").json["limit"], 5)
            pipe.write(policy("6/h"))
        server.wait_for_output("reloaded")
        self.assertEqual(server.call("take").json["limit"], 6)

    def test_a_file_may_have_tens_of_thousands_of_policies(self):
        server = self.serve("".join(f"[policy p{i}]\nlimits = 9/h\n" for i in range(40000)))
        self.assertIn("reloaded", server.hang_up())
        self.assertEqual(server.get("/auth/p39999").status, 204)

    def test_the_token_can_be_changed(self):
        server = self.serve(policy("5/h", server="token = old"))
        self.reload(server, policy("5/h", server="token = new"))
        self.assertEqual([server.call("take", headers={"Authorization": f"Bearer {token}"}).status
                          for token in ("old", "new")], [401, 200])

    def test_the_token_cannot_be_removed_beyond_loopback(self):
        server = self.serve(policy("5/h", server="token = sesame"), listen="0.0.0.0:0")
        self.assertIn("set token", self.reload(server, policy("5/h")))
        self.assertEqual(server.call("clear").status, 401)

    def test_settings_that_take_a_restart_are_named(self):
        config = self.write("ration.ini", policy("5/h", server="listen = 127.0.0.1:0"))
        server = self.adopt(Server(RATION, "serve", "--config", config))
        said = self.reload(server, f"[store]\nurl = {self.store}\n" + policy(
            "6/h", server="listen = 127.0.0.2:0\nworkers = 3\nmax_connections = 5"))
        for setting in "the store", "listen", "workers", "max_connections":
            self.assertIn(f"{setting} has changed, which takes a restart", said)
        self.assertEqual(server.call("take").json["limit"], 6)

    def test_no_request_is_lost_or_counted_twice_under_load(self):
        server = self.serve(policy("1000000/h", server="workers = 3"))
        reloading = True

        def load():
            with Client(server.port) as client:
                statuses = [client.ask("GET", "/auth/api").status]
                while reloading:
                    statuses.append(client.ask("GET", "/auth/api").status)
                return statuses
        with ThreadPoolExecutor(3) as threads:
            loads = [threads.submit(load) for _ in range(3)]
            try:
                for _ in range(20):
                    server.hang_up()
            finally:
                reloading = False
        statuses = [status for each in loads for status in each.result()]
        self.assertEqual((set(statuses), len(statuses)), ({204}, server.used("127.0.0.1")))


class Stopping(TestCase):
    def test_sigterm_finishes_what_has_begun_and_closes_the_rest(self):
        server = self.serve(policy("1/h") + "[policy paced]\nlimits = 1/s sliding\nwait = 1min\n")
        body = b'{"policy": "api", "key": "alice"}'
        idle = self.connect(server)
        sending = self.connect(server).send(
            "POST", "/v1/take", {**JSON, "Content-Length": len(body), "Expect": "100-continue"})
        self.assertIn(b"100 Continue", sending.socket.recv(100))
        waiters = [self.connect(server).send("GET", "/auth/paced") for _ in range(3)]
        server.popen.terminate()

        self.assertTrue(idle.is_closed())
        sending.socket.sendall(body)
        answer = sending.answer()
        self.assertEqual((answer.status, answer.headers["Connection"]), (200, "close"))
        self.assertEqual([waiter.answer().status for waiter in waiters], [204] * 3)

    def test_a_waiter_whose_turn_is_far_off_gets_503_and_its_booking_is_cancelled(self):
        server = self.serve(policy("1/h sliding", "wait = 1d"))
        server.get("/auth/api")
        waiter = self.connect(server).send("GET", "/auth/api")
        server.wait_for_metric("ration_waiters", 1)
        server.popen.send_signal(signal.SIGINT)
        self.assertEqual(waiter.answer().status, 503)
        peek = self.ration_json("peek", "127.0.0.1", "--config", self.config, "--policy", "api",
                                status=None)
        self.assertLessEqual(peek["retry_after"], 3600)


if __name__ == "__main__":
    unittest.main()
