"""Nothing that a client, another process or the log does keeps the server from answering."""
import fcntl
import os
import random
import re
import signal
import socket
import struct
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from harness import DEADLINE_S, RATION, free_port, is_listening, wait_until
from rig import Client, Holder, TestCase, ask, policy

POST = b"POST /v1/take HTTP/1.1\r\nContent-Type: application/json\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"
BODY = b'{"policy": "api", "key": "alice"}'


def send(client, data):
    """The server may hang up before it has read everything."""
    with suppress(ConnectionError):
        client.socket.sendall(data)
    return client


def read_to_end(client):
    received = b""
    with suppress(ConnectionError):
        while part := client.socket.recv(65536):
            received += part
    return received


class Requests(TestCase):
    def setUp(self):
        super().setUp()
        # No case may rely on the idle timeout.
        self.server = self.serve(policy("1000000/h", "match = /*",
                                        server="workers = 1\nidle_timeout = 1d"))

    def assert_at_rest(self):
        self.server.wait_for_metric("ration_connections", 1)

        def ticks():
            fields = Path(f"/proc/{self.server.popen.pid}/stat").read_text().split()
            return int(fields[13]) + int(fields[14])

        def rests():
            before = ticks()
            time.sleep(0.2)
            return ticks() == before
        wait_until(rests, "the server to stop spinning")

    def test_what_has_no_end_gets_an_error_and_loses_its_connection(self):
        endless = b"a" * 60000
        clients = [send(self.connect(self.server), request) for request in [
            CHUNKED + b"1;" + endless,
            CHUNKED + b"1;" + endless + b"\r\n{\r\n0\r\n\r\n",
            CHUNKED + b"0" * 60000,
            CHUNKED + b"1\r\n{\r\n1;" + endless,
            CHUNKED + b"0\r\nTrailer: " + endless,
            CHUNKED + b"0\r\n" + b"A: b\r\n" * 5000,
            POST + b"A: b\r\n" + b" c\r\n" * 30000,
            POST + b"Transfer-Encoding: gzip\r\n\r\n" + BODY,
            b"GET /" + endless,
            b"\r\n" * 30000 + endless,
        ]]
        self.assertEqual(self.server.get("/healthz").status, 200)
        for number, client in enumerate(clients):
            self.assertRegex(read_to_end(client), rb"\AHTTP/1.1 4", number)
        self.assert_at_rest()

    def test_a_client_whose_last_bytes_come_with_its_end_is_answered_and_closed(self):
        whole = b"GET /healthz HTTP/1.1\r\n\r\n"
        clients = [self.connect(self.server) for _ in range(3)]
        self.server.wait_for_metric("ration_connections", 4)
        self.server.popen.send_signal(signal.SIGSTOP)
        for client, request in zip(clients, [whole * 2, whole[:-1], CHUNKED]):
            send(client, request).socket.shutdown(socket.SHUT_WR)
        self.server.popen.send_signal(signal.SIGCONT)
        self.assertEqual([read_to_end(client).count(b"200 OK") for client in clients], [2, 0, 0])

    def test_a_request_that_came_before_a_reset_is_still_carried_out(self):
        client = self.connect(self.server)
        self.server.wait_for_metric("ration_connections", 2)
        self.server.popen.send_signal(signal.SIGSTOP)
        client.send_call("take")
        client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.close()
        self.server.popen.send_signal(signal.SIGCONT)
        self.assert_at_rest()
        self.assertEqual(self.server.used("alice"), 1)

    def test_a_request_may_come_a_byte_at_a_time(self):
        client = self.connect(self.server)
        client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in CHUNKED + b"%x\r\n%s\r\n0\r\nA: b\r\n\r\n" % (len(BODY), BODY):
            send(client, bytes([byte]))
            self.server.get("/healthz")  # by which time its one worker has read the byte
        self.assertEqual(client.answer().json["used"], 1)

    def test_pipelined_answers_keep_their_order_for_a_client_that_reads_late(self):
        rounds = 2000
        client = self.connect(self.server)
        requests = (b"GET /readyz HTTP/1.1\r\n\r\n" + post(b"take", BODY) +
                    b"GET /metrics HTTP/1.1\r\n\r\n") * rounds
        with ThreadPoolExecutor() as threads:
            threads.submit(lambda: send(client, requests).socket.shutdown(socket.SHUT_WR))
            takes = [0]

            def is_held_up():
                takes.append(self.server.used("alice"))
                return 0 < takes[-1] == takes[-2]
            wait_until(is_held_up)
            found = re.findall(rb'\r\nok\n|"used":\d+|\nration_store_up', read_to_end(client))
        self.assertEqual(found, [each for used in range(1, rounds + 1) for each in (
            b"\r\nok\n", b'"used":%d' % used, b"\nration_store_up")])

    def test_a_client_that_reads_no_answer_holds_up_nobody(self):
        deaf = self.connect(self.server)
        deaf.socket.setblocking(False)
        with suppress(BlockingIOError):
            while True:
                deaf.socket.send(b"GET /nowhere HTTP/1.1\r\n\r\n" * 1000)
        self.assertEqual(self.server.get("/auth/api").status, 204)

    def test_fuzzed_requests_are_answered_or_closed(self):
        """RATION_FUZZ_SEED and RATION_FUZZ_SECONDS make it search further."""
        chance = random.Random(os.environ.get("RATION_FUZZ_SEED", "1"))
        seconds = os.environ.get("RATION_FUZZ_SECONDS")
        deadline = time.monotonic() + float(seconds or 4)
        for _ in range(10**9 if seconds else 10):
            requests = [fuzzed(chance) for _ in range(200)]
            clients = [send(Client(self.server.port), request) for request in requests]
            for request, client in zip(requests, clients):
                with client, self.subTest(request=request[:300], length=len(request)):
                    with suppress(OSError):
                        client.socket.shutdown(socket.SHUT_WR)
                    self.assertRegex(read_to_end(client), rb"\A(HTTP/1\.[01] \d\d\d |\Z)")
            if time.monotonic() > deadline:
                break
        self.assertEqual(self.server.get("/auth/api").status, 204)
        self.assert_at_rest()


def post(route, body):
    return POST.replace(b"take", route) + b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


SEEDS = [
    b"GET /auth?deny=403 HTTP/1.1\r\nX-Forwarded-Uri: /a/../%2e/b;c?d=e\r\nCookie: a=b; c\r\n"
    b"X-Forwarded-Host: a.example:80\r\nX-Forwarded-For: 192.0.2.1, ::1\r\n\r\n",
    b"HEAD http://localhost/v1/blocks?policy=api HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
    b"GET /v1/top HTTP/1.1\r\n\r\nGET /readyz HTTP/1.1\r\nA: b\r\n c\r\n\r\n",
    CHUNKED + b"%x;a=b\r\n%s\r\n0\r\nA: b\r\n\r\n" % (len(BODY), BODY),
    POST + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n%s" % (len(BODY), BODY),
    post(b"take", b'{"policy":"api","key":"a","costs":{},"force":true,"receipt":true}'),
    post(b"block", b'{"policy":"api","key":"a","duration":"1s"}'),
    post(b"explain", b'{"url":"http://a/b?c","client":"::1","headers":{"a":"b"}}'),
]
PIECES = [b"\r\n", b"\n", b"\r", b"\0", b" ", b"\t", b":", b";", b"&", b"?", b"%", b'"', b"\xff",
          b"0", b"f", b"-1", b"9" * 20, b"A: b\r\n", b"Cookie: a=b\r\n", b"Content-Length: 1\r\n",
          b"Transfer-Encoding: chunked\r\n", b"1\r\na\r\n"]


def fuzzed(chance):
    request = bytearray(b"".join(chance.choices(SEEDS, k=chance.choice([1, 1, 2, 5]))))
    for _ in range(chance.choice([0, 1, 1, 2, 4])):
        start = chance.randrange(len(request) + 1)
        end = start + chance.choice([0, 0, 1, 2, 20])
        piece = chance.choice([*PIECES, bytes(request[start:end]), chance.randbytes(1), b""])
        size = chance.choice([0, 0, 0, 0, 900, 28672, 40960, 57344]) + chance.randrange(-400, 400)
        request[start:end] = piece * max(1, size // max(1, len(piece)))
    return bytes(request)


class StoppedHolder(TestCase):
    def start(self, timeout, *settings, **options):
        self.store = f"file:{self.scratch}/store?keys=50000&log_space=1M"  # with several locks
        self.server = self.serve(policy("1000/h", *settings, server="workers = 1"),
                                 f"{self.store}&timeout={timeout}", **options)
        self.holder = self.enterContext(Holder(self.config, self.store, "api", "alice"))

    def test_only_the_requests_that_need_the_lock_wait_and_not_for_its_dead_holder(self):
        self.start("1min")
        stuck = [self.connect(self.server).send_call(route)
                 for route in ("take", "give-back", "peek", "clear") * 10]
        self.assertEqual(self.server.get("/healthz").status, 200)
        for route in "take", "give-back", "peek", "clear":
            self.assertEqual(self.server.call(route, key=self.holder.free_key).status, 200)
        self.assertEqual(self.server.takes()["accepted"], 1)
        waiting = [client for client in stuck if not client.has_answer()]
        self.assertGreaterEqual(len(waiting), 4)  # Those with a thread wait for the whole minute.
        self.holder.stop()
        causes = [client.answer().json.get("cause") for client in waiting]
        self.assertGreaterEqual(causes.count(None), 4)
        self.assertLessEqual(set(causes), {None, "timeout"})
        self.assertEqual(self.server.call("take").status, 200)

    def test_any_number_of_requests_end_together_as_on_failure_says(self):
        self.start("300ms", "on_failure = accept")
        stuck = [self.connect(self.server).send_call("take") for _ in range(400)]
        self.server.popen.terminate()  # One after another, they would outlast the drain.
        answers = [client.answer() for client in stuck]
        self.assertEqual({(answer.status, answer.json["cause"]) for answer in answers},
                         {(200, "timeout")})

    def test_sigterm_ends_the_server_however_long_the_store_would_wait(self):
        self.start("1h", store_hangs=True)
        self.connect(self.server).send_call("take")
        self.server.wait_for_metric("ration_pending", 1)
        self.assertEqual(self.server.stop(), 0)


class BlockedLog(TestCase):
    def test_lines_are_dropped_and_counted_until_the_reader_is_back(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        size = fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
        os.write(writer, b"x" * size)
        port = free_port()
        server = self.enterContext(subprocess.Popen(
            [RATION, "serve", "--config", self.write("ration.ini", policy("1/h")),
             "--listen", f"127.0.0.1:{port}"], stdout=writer, stderr=writer))
        self.addCleanup(server.kill)
        os.close(writer)
        wait_until(lambda: is_listening(port))

        def statuses(client):
            return [ask(port, "GET", "/auth/api", {"X-Forwarded-For": client}).status
                    for _ in range(2)]
        self.assertEqual(statuses("192.0.2.1"), [204, 429])
        self.assertEqual(ask(port, "GET", "/auth/apx").status, 404)
        wait_until(lambda: b"\nration_log_dropped_total 1\n" in ask(port, "GET", "/metrics").body)
        os.read(reader, size)
        statuses("192.0.2.2")
        self.assertRegex(os.read(reader, size), rb"\Aration: refused client=192.0.2.2 .*\n\Z")
        server.terminate()
        self.assertEqual(server.wait(DEADLINE_S), 0)


if __name__ == "__main__":
    unittest.main()
