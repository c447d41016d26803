"""Real gunicorn and uvicorn, with several workers, and a client for them."""
import concurrent.futures
import contextlib
import http.client
import os
import sys
import types

import harness
from python_harness import PACKAGE

WORKERS = 2


@contextlib.contextmanager
def serving(server, application, folder, store, *options, **env):
    """`folder` is the working directory, and modules are looked for there first."""
    port = harness.free_port()
    if server == "gunicorn":
        (folder / "gunicorn.conf.py").write_text(
            "def post_worker_init(worker): print('startup complete', flush=True)")
        options = f"--bind=127.0.0.1:{port}", "--threads=4", *options
        ready = "startup complete"
    else:
        options = f"--port={port}", "--no-access-log", *options
        ready = "Waiting for application startup"
    path = os.pathsep.join([str(folder), PACKAGE, os.path.dirname(__file__)])
    with harness.Process(
        sys.executable, "-m", server, application, f"--workers={WORKERS}", *options, cwd=folder,
        env={"PYTHONPATH": path, "RATION_STORE": store, "SERVER": server, "HOME": str(folder),
             **env},
    ) as process:
        process.wait_until(lambda: process.output().count(ready) >= WORKERS, "it was ready")
        process.wait_for_port(port)
        yield Client(port)


class Client:
    def __init__(self, port):
        self.port = port

    @contextlib.contextmanager
    def open(self, method, path, body=None, client="192.0.2.7", **headers):
        """Leaving hangs up."""
        fields = {name.replace("_", "-"): value for name, value in headers.items() if value}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=harness.DEADLINE_S)
        with contextlib.closing(connection):
            connection.request(method, path, body, {"X-Forwarded-For": client, **fields})
            with connection.getresponse() as response:
                yield response

    def ask(self, *arguments, **options):
        with self.open(*arguments, **options) as response:
            return types.SimpleNamespace(
                status=response.status, headers=response.headers, body=response.read())


def at_once(function, times):
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, range(times)))
