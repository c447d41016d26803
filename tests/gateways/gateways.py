"""The gateways, each running its file from deploy/ between ration and a small application."""
import os
import re
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import SOURCE, Process, free_port
from serve import rig

BALANCER = "127.0.0.77"
PROBE = "127.0.0.78"
NGINX = shutil.which("nginx") or "/usr/sbin/nginx"
FAIL_OPEN = "To fail open"
BEHIND_BALANCER = "Behind a load balancer"


class Application(BaseHTTPRequestHandler):
    """Echoes the request, or answers with the status that a path such as /status/403 or the
    header X-Answer asks for."""

    def do_GET(self):
        body = self.path.encode() + self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.served.append(self.path)
        if self.path == "/crash":
            return
        if self.path == "/slow":
            self.server.may_answer.wait()
        self.send_response(int(self.path[8:]) if self.path.startswith("/status/")
                           else int(self.headers.get("X-Answer", 200)))
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_OPTIONS = do_GET

    def log_message(self, *arguments):
        pass


class ApplicationServer(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # Some visitors hang up on purpose.
            super().handle_error(request, client_address)


def follow(advice, text):
    """Uncomments the lines below the comment that has these words."""
    lines = re.search(rf"{advice}.*\n((?:[ \t]*# .*\n)+)", text)
    return text[:lines.start(1)] + re.sub(r"(?m)^([ \t]*)# ", r"\1", lines[1]) + text[lines.end(1):]


class Site(rig.TestCase):
    """A subclass names its `file`, and has its replacements() and a command() to run it."""

    def open_application(self):
        self.application = self.enterContext(ApplicationServer(("127.0.0.1", 0), Application))
        self.served = self.application.served = []
        threading.Thread(target=self.application.serve_forever, args=[0.01]).start()
        self.addCleanup(self.application.shutdown)
        self.application.may_answer = threading.Event()
        self.addCleanup(self.application.may_answer.set)

    def open_site(self, policies=None, store=None, advice=(), timeout="50s", additions=""):
        """The shipped timeouts are replaced, so that a slow machine does not run into them.
        `additions` go where the file tells its user to put their own. A second call opens another
        site, with a server and a log of its own."""
        self.open_application()
        self.name = f"site{free_port()}"
        self.log = self.write(f"{self.name}/access.log", "")
        policies = policies or (SOURCE / "deploy/ration.ini").read_text()
        policies = policies.replace("/var/log/nginx/access.log", str(self.log))
        self.server = self.serve(policies, store)
        self.additions = additions.replace(":3000", f":{self.application.server_port}")
        self.port = free_port()
        self.advice = advice
        text = self.shipped(self.file, {
            "127.0.0.1:8429": f"127.0.0.1:{self.server.port}",
            "127.0.0.1:3000": f"127.0.0.1:{self.application.server_port}",
            "10.0.0.0/24": BALANCER, " 2s": f" {timeout}", **self.replacements()})
        self.gateway = self.start(self.command(text.replace(" 1s", " 50s")), self.port)
        self.gateway.wait_until(lambda: self.visit(source=PROBE).status == 200, "it served")
        self.served.clear()

    def start(self, command, port):
        home = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(self.scratch))
        process = self.enterContext(Process(*command, env=home, cwd=self.scratch))
        process.wait_for_port(port)
        return process

    def advised(self, text):
        for advice in self.advice:
            text = follow(advice, text)
        return text

    def nginx(self, name, site):
        directory = self.write(f"{name}/site.conf", site).parent
        main = (SOURCE / "tests/gateways/nginx-main.conf").read_text()
        main = self.write(f"{name}/nginx.conf", main.replace("log off", "log access.log"))
        return [NGINX, "-e", "stderr", "-p", directory, "-c", main]

    def open_balancer(self):
        """Puts another nginx in front, which connects from BALANCER. Visits then go to that."""
        gateway_port, self.port = self.port, free_port()
        self.start(self.nginx("balancer", f"""server {{
            listen 127.0.0.1:{self.port};
            location / {{
                proxy_pass http://127.0.0.1:{gateway_port};
                proxy_bind {BALANCER};
                proxy_set_header Host $host;
                proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
            }}
        }}"""), self.port)

    def visit(self, path="/page", headers=(), body=b"", source="127.0.0.1", method=None):
        return rig.ask(self.port, method or ("POST" if body else "GET"), path, headers, body,
                       source=source)


class Nginx(Site):
    file = "nginx.conf"

    def replacements(self):
        return {"8080": f"127.0.0.1:{self.port}", "8081": free_port(),
                "/var/www/html;": f"{self.scratch}/www; {self.additions}"}

    def command(self, text):
        return self.nginx(self.name, self.advised(text))


class Caddy(Site):
    file = "Caddyfile"

    def replacements(self):
        return {"8080": self.port, "/var/log/caddy/access.log": self.log,
                "(site) {": "(site) {\n" + self.additions}

    def command(self, text):
        site = self.write(f"{self.name}/site", self.advised(text))
        main = f"{{\nadmin off\ndefault_bind 127.0.0.1\n}}\nimport {site}\n"
        return ["caddy", "run", "--adapter", "caddyfile", "--config",
                self.write(f"{self.name}/main", main)]


class HAProxy(Site):
    file = "haproxy.cfg"

    def replacements(self):
        return {":8080": f"127.0.0.1:{self.port}", "/etc/haproxy": SOURCE / "deploy",
                "/dev/log": "stdout format rfc3164",
                "default_backend": f"{self.additions}\ndefault_backend"}

    def command(self, text):
        return ["sh", "-c", 'exec "$@" >>"$0"', self.log, shutil.which("haproxy") or
                "/usr/sbin/haproxy", "-db", "-f", self.write("haproxy.cfg", self.advised(text))]


class Traefik(Site):
    """Runs the one that $TRAEFIK names, with the options in the file's first comment."""
    file = "traefik.yml"

    def replacements(self):
        return {":8080": f"127.0.0.1:{self.port}", "8430": free_port(),
                "/var/log/traefik/access.log": self.log}

    def command(self, text):
        options = re.findall(r"--[a-z][\w.]+=\S+", text)
        if BEHIND_BALANCER not in self.advice:
            options = [option for option in options if BALANCER not in option]
        self.write("site.yml", follow(FAIL_OPEN, text) if FAIL_OPEN in self.advice else text)
        return [os.environ["TRAEFIK"], "--global.checkNewVersion=false",
                "--global.sendAnonymousUsage=false", *options]
