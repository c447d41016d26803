"""Unix sockets, and sockets that a service manager passes on."""
import ctypes
import os
import shlex
import socket
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import RATION, Process, free_port, wait_until
from rig import Client, Server, TestCase, ask, policy


def sockets_of(child):
    """Copies of a child's sockets."""
    with os.fdopen(os.pidfd_open(child)) as process:
        return [socket.socket(fileno=ctypes.CDLL(None).pidfd_getfd(process.fileno(), fd, 0))
                for fd in [int(link.name) for link in Path(f"/proc/{child}/fd").iterdir()
                           if link.is_socket()]]


class UnixSocket(TestCase):
    def setUp(self):
        super().setUp()
        self.path = self.scratch / "ration.sock"
        self.listen = f"unix:{self.path}"

    def test_the_file_names_a_socket_whose_clients_count_as_loopback(self):
        config = self.write("ration.ini", policy("1/h", server="listen = unix:ration.sock"))
        server = self.adopt(Server(RATION, "serve", "--config", config))
        self.assertEqual((server.port, self.path.stat().st_mode & 0o777), (str(self.path), 0o666))
        statuses = [server.get("/auth/api", {"X-Forwarded-For": "192.0.2.7"}).status
                    for _ in range(2)]
        self.assertEqual((statuses, server.used("192.0.2.7")), ([204, 429], 1))
        self.assertEqual(server.call("peek", headers={"Host": "ration"}).status, 200)
        server.stop()
        self.assertFalse(self.path.exists())

    def test_a_waiter_that_hangs_up_is_noticed(self):
        server = self.serve(policy("1/h sliding", "wait = 1d"), listen=self.listen)
        server.get("/auth/api")
        with Client(server.port).send("GET", "/auth/api"):
            server.wait_for_metric("ration_waiters", 1)
        server.wait_for_metric("ration_waiters", 0)

    def test_a_dead_servers_socket_is_replaced_and_nothing_else_is(self):
        with socket.socket(socket.AF_UNIX) as dead:
            dead.bind(str(self.path))
        server = self.serve(policy("1/h"), listen=self.listen)
        for listen, words in [(self.listen, "in use"), (f"unix:{self.config}", "in use"),
                              ("unix:", "1 to 107 bytes"), ("unix:" + "a" * 108, "1 to 107 bytes"),
                              ("unix:missing/socket", "No such file")]:
            self.assert_fails(words, "serve", "--config", self.config, "--listen", listen)
        self.assertEqual(server.get("/healthz").status, 200)
        self.assertEqual(self.config.read_text(), policy("1/h"))


class Activation(TestCase):
    def setUp(self):
        super().setUp()
        self.config = self.write("ration.ini", policy("1000000/h"))
        self.command = [RATION, "serve", "--config", str(self.config), "--store", self.store]

    def activated(self, passed):
        """As systemd starts a service: with the socket as descriptor 3."""
        fd = passed.fileno()
        script = f"exec 3<&{fd}; LISTEN_PID=$$ LISTEN_FDS=1 exec {shlex.join(self.command)}"
        return ["bash", "-c", script], {"pass_fds": [fd]}

    def test_systemd_passes_several_sockets(self):
        port, path = free_port(), self.scratch / "ration.sock"
        server = self.adopt(Process("systemd-socket-activate", "--listen", f"127.0.0.1:{port}",
                                    "--listen", path, *self.command))
        wait_until(lambda: server.output().count("Listening on") == 2)
        self.assertEqual([ask(place, "GET", "/auth/api").status for place in (port, path)],
                         [204, 204])
        server.stop()
        self.assertTrue(path.exists())

    def test_a_connection_from_before_the_start_gets_its_answers_without_delay(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        client = self.enterContext(Client(listener.getsockname()[1]))
        command, options = self.activated(listener)
        server = self.adopt(Process(*command, **options))
        self.assertEqual(client.send("GET", "/healthz").answer().status, 200)
        # Nagle's algorithm would hold a second answer back for an ACK.
        accepted = [own for own in map(self.enterContext, sockets_of(server.popen.pid))
                    if own.family == socket.AF_INET
                    and not own.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)]
        self.assertEqual([own.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
                          for own in accepted], [1])

    def test_a_restart_under_load_drops_no_request(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        port = listener.getsockname()[1]
        command, options = self.activated(listener)
        restarting = True

        def load(reuses_connections):
            statuses = []
            while restarting:
                with Client(port) as client:
                    while restarting:
                        answer = client.ask("GET", "/auth/api")
                        statuses.append(answer.status)
                        if answer.headers["Connection"] == "close" or not reuses_connections:
                            break
            return statuses
        with ThreadPoolExecutor() as threads:
            loads = [threads.submit(load, reuses) for reuses in (True, False, False)]
            try:
                for restart in range(4):
                    server = self.adopt(Server(*command, **options))
                    wait_until(lambda: server.takes().get("accepted", 0) > 20)
                    if restart < 3:
                        server.stop()
            finally:
                restarting = False
        statuses = [status for each in loads for status in each.result()]
        self.assertEqual((set(statuses), len(statuses)), ({204}, server.used("127.0.0.1")))

    def test_a_socket_that_is_unfit_is_explained(self):
        with socket.socket() as deaf, socket.create_server(("0.0.0.0", 0)) as public:
            for passed, words in (deaf, "Accept=no"), (public, "set token"):
                command, options = self.activated(passed)
                with Process(*command, **options) as server:
                    server.wait_for_output(words)
                    self.assertEqual(server.popen.wait(), 2)

    def test_sockets_meant_for_another_process_are_left_alone(self):
        server = self.serve(policy("1/h"), env={"LISTEN_FDS": "1", "LISTEN_PID": "1"})
        self.assertEqual(server.get("/healthz").status, 200)


if __name__ == "__main__":
    unittest.main()
