"""What the Python tests share: the command, scratch directories, ports, processes and Redis."""
import atexit
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

# CTest sets these; see cmake/Testing.cmake.
RATION = os.environ["RATION"]
BUILD = Path(os.environ["RATION_BUILD"])
SOURCE = Path(os.environ["RATION_SOURCE"])

# How long anything may take before it counts as hung.
DEADLINE_S = 60

# So that nothing a test starts can fall back on the user's own store.
os.environ["RATION_STORE"] = "memory:"


def run(*command, input="", env=None, **options):
    """Runs a program to its end, and returns the CompletedProcess with its output as text."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    if "stdin" not in options:
        options["input"] = input
    return subprocess.run(command, env={**os.environ, **(env or {})}, timeout=DEADLINE_S,
                          encoding="utf-8", errors="surrogateescape", **options)


def free_port():
    """The socket stays open and never listens. A server can bind beside it, since both reuse the
    address, but the kernel gives the port to nobody else."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    atexit.register(holder.close)
    return holder.getsockname()[1]


def wait_until(condition, what="the condition"):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + DEADLINE_S
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A program in the background, as a context manager. Its stdout and stderr are in output()."""

    def __init__(self, *command, env=None, **options):
        self._log = tempfile.TemporaryFile("a+b")
        self.popen = subprocess.Popen(
            command, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
            stdout=self._log, stderr=self._log, **options)
        self._last_output = None

    def output(self):
        if self._last_output is not None:
            return self._last_output
        fd = self._log.fileno()
        return os.pread(fd, os.fstat(fd).st_size, 0).decode(errors="replace")

    def wait_until(self, condition, what):
        """Like wait_until(), but fails at once, with the output, if the program ends."""
        def met():
            ended = self.popen.poll() is not None
            value = condition()
            if ended and not value:
                raise AssertionError(f"{self.popen.args[0]} ended before {what}:\n{self.output()}")
            return value
        return wait_until(met, what)

    def wait_for_port(self, port):
        self.wait_until(lambda: is_listening(port), f"port {port} opened")

    def wait_for_output(self, text):
        self.wait_until(lambda: text in self.output(), f"it printed {text!r}")

    def stop(self):
        """Sends SIGTERM unless it has ended, and returns its exit status. May be repeated."""
        self.popen.terminate()
        try:
            return self.popen.wait(DEADLINE_S)
        finally:
            self.popen.kill()
            self._last_output = self.output()
            self._log.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()


class Redis(Process):
    """A redis-server on loopback that saves nothing. `arguments` are more of its options."""

    def __init__(self, *arguments, port=None):
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._directory = tempfile.mkdtemp(prefix="ration-redis-")
        super().__init__("redis-server", "--bind", "127.0.0.1", "--port", str(self.port),
                         "--save", "", "--dir", self._directory, *arguments)
        try:
            self.wait_for_output("Ready to accept connections")
        except BaseException:
            self.stop()
            raise

    def cli(self, *words):
        return run("redis-cli", "-p", str(self.port), *words, check=True).stdout.strip()

    def stop(self):
        try:
            return super().stop()
        finally:
            shutil.rmtree(self._directory, ignore_errors=True)


class TestCase(unittest.TestCase):
    """Gives each test a scratch directory, and in it the file store that the command uses."""

    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="ration-")))
        self.scratch = self.scratch.resolve()
        self.store = f"file:{self.scratch}/store?keys=1000&log_space=1M"

    def write(self, name, content):
        """Writes text or bytes to a file in the scratch directory, and returns its path."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ration(self, *arguments, status=0, env=None, **options):
        """Runs the command in the scratch directory. Asserts its exit status, unless None."""
        done = run(RATION, *arguments, env={"RATION_STORE": self.store, **(env or {})},
                   **{"cwd": self.scratch, **options})
        if status is not None:
            self.assertEqual(done.returncode, status, f"{arguments}: {done.stdout}{done.stderr}")
        return done

    def ration_json(self, *arguments, **options):
        return json.loads(self.ration("--json", *arguments, **options).stdout)

    def assert_fails(self, words, *arguments, status=2, **options):
        """The command prints nothing but one line on stderr, which has these words."""
        done = self.ration(*arguments, status=status, **options)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"\Aration: [^\x00-\x1f]+\n\Z")
        self.assertIn(words, done.stderr)
        return done
