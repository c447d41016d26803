"""A running `ration serve`, and clients for it. Everything here talks only to ports of its own."""
import http.client
import json
import re
import select
import signal
import socket
from dataclasses import dataclass

import harness
from harness import BUILD, DEADLINE_S, RATION, SOURCE, wait_until

JSON = {"Content-Type": "application/json"}


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def limit_fields(self):
        return {name.lower(): value for name, value in self.headers.items()
                if re.search("ratelimit|retry-after", name, re.I)}


class Client:
    """One connection, which is never opened again behind the test's back. A Unix socket's path may
    stand in for the port."""

    def __init__(self, port, source="127.0.0.1"):
        if isinstance(port, int):
            self.socket = socket.create_connection(("127.0.0.1", port), DEADLINE_S, (source, 0))
        else:
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.settimeout(DEADLINE_S)
            self.socket.connect(str(port))
        self.method = None

    def send(self, method, path, headers=(), body=b""):
        lines = list(headers.items() if isinstance(headers, dict) else headers)
        if "Host" not in dict(lines):
            lines.append(("Host", "127.0.0.1"))
        if body:
            lines.append(("Content-Length", len(body)))
        header = "".join(f"{name}: {value}\r\n" for name, value in lines)
        self.socket.sendall(f"{method} {path} HTTP/1.1\r\n{header}\r\n".encode("latin-1") + body)
        self.method = method
        return self

    def answer(self):
        with http.client.HTTPResponse(self.socket, method=self.method) as response:
            response.begin()
            return Answer(response.status, response.headers, response.read())

    def send_call(self, route, policy="api", key="alice", **fields):
        body = json.dumps({"policy": policy, "key": key, **fields}).encode()
        return self.send("POST", f"/v1/{route}", JSON, body)

    def has_answer(self):
        return bool(select.select([self.socket], [], [], 0)[0])

    def ask(self, *request, **more):
        return self.send(*request, **more).answer()

    def is_closed(self):
        """Waits for the other side's next move."""
        try:
            return self.socket.recv(1) == b""
        except ConnectionResetError:
            return True

    def close(self):
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


def ask(port, method, path, headers=(), body=b"", **connection):
    with Client(port, **connection) as client:
        return client.ask(method, path, headers, body)


class Server(harness.Process):
    def __init__(self, *command, **options):
        super().__init__(*command, **options)
        try:
            found = self.wait_until(
                lambda: re.search(r"listening on (?:http://.*:(\d+)|unix:(.*))\n", self.output()),
                "it listened")
            self.port = int(found[1]) if found[1] else found[2]
        except BaseException:
            self.stop()
            raise

    def get(self, path, headers=(), **connection):
        return ask(self.port, "GET", path, headers, **connection)

    def post(self, route, body, headers=JSON):
        return ask(self.port, "POST", f"/v1/{route}", headers, body)

    def send_json(self, route, **members):
        return self.post(route, json.dumps(members).encode())

    def call(self, route, policy="api", key="alice", headers=(), **fields):
        body = json.dumps({"policy": policy, "key": key, **fields}).encode()
        return self.post(route, body, {**JSON, **dict(headers)})

    def used(self, key, policy="api"):
        return self.call("peek", policy, key).json["used"]

    def metrics(self):
        lines = self.get("/metrics").body.decode().splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def takes(self, policy="api"):
        """The outcomes that have occurred, with their counts."""
        pattern = f'ration_takes_total{{policy="{policy}",outcome="(.*)"}}'
        return {found[1]: count for name, count in self.metrics().items()
                if count and (found := re.fullmatch(pattern, name))}

    def wait_for_metric(self, name, value):
        wait_until(lambda: self.metrics()[name] == value, f"{name} to be {value}")

    def hang_up(self):
        """Sends SIGHUP, and returns what the server has to say about it."""
        start = len(self.output())
        self.popen.send_signal(signal.SIGHUP)
        self.wait_until(lambda: re.search("(reloaded the|kept the old) policies\n",
                                          self.output()[start:]), "it had reloaded")
        return self.output()[start:]


class Holder(harness.Process):
    """A process that is stopped while it holds the lock of `key`, until it is killed by stop().
    `free_key` has another lock."""

    def __init__(self, config, store, policy, key):
        super().__init__(BUILD / "tests/serve/holder", config, store, policy, key)
        try:
            self.free_key = self.wait_until(lambda: re.search("free: (.*)\n", self.output()),
                                            "it held the lock")[1]
        except BaseException:
            self.stop()
            raise


class TestCase(harness.TestCase):
    def adopt(self, server, store_hangs=False):
        """At the end the server has to stop cleanly, which is when sanitizers report."""
        def stop():
            self.assertEqual(server.stop(), 0, server.output())
            self.assertEqual("stopping without it" in server.output(), store_hangs)
        self.addCleanup(stop)
        return server

    def serve(self, config, store=None, listen="127.0.0.1:0", store_hangs=False, **options):
        self.config = self.write("ration.ini", config)
        return self.adopt(Server(RATION, "serve", "--config", self.config, "--listen", listen,
                                 "--store", store or self.store, **options), store_hangs)

    def reload(self, server, config):
        self.write("ration.ini", config)
        return server.hang_up()

    def connect(self, server):
        return self.enterContext(Client(server.port))

    def assert_error(self, answer, status, cause, words):
        self.assertEqual((answer.status, answer.json["cause"]), (status, cause), answer.body)
        self.assertIn(words, answer.json["error"])

    def shipped(self, name, replacements):
        """The text of a file in deploy/, with this test's ports and paths."""
        text = (SOURCE / "deploy" / name).read_text()
        for old in replacements:
            self.assertIn(old, text)
        return re.sub("|".join(map(re.escape, replacements)),
                      lambda found: str(replacements[found[0]]), text)


def policy(limits, *settings, server=""):
    """A file with the one policy "api"."""
    return "\n".join(["[server]", server, "[policy api]", f"limits = {limits}", *settings, ""])
