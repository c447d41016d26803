"""A page under nginx and PHP-FPM. It is mounted at /api, and answers any path."""
import http.client
import resource
from pathlib import Path

import harness
from php_harness import TestCase, php_config

WORKERS = 8


class Site(TestCase):
    def serve(self, page):
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, most_files))
        self.start_nginx(self.start_fpm(), page)

    def start_fpm(self):
        port = harness.free_port()
        settings = self.write("fpm.conf", f"""
[global]
error_log = {self.scratch}/fpm.log
[site]
listen = 127.0.0.1:{port}
listen.backlog = 2048
pm = static
pm.max_children = {WORKERS}
env[RATION_STORE] = "{self.store}"
clear_env = no
php_admin_flag[display_errors] = off
php_admin_flag[log_errors] = on
php_admin_value[error_log] = {self.scratch}/errors.log
""")
        php = Path(php_config("--php-binary"))
        fpm = php.parent.parent / "sbin" / php.name.replace("php", "php-fpm")
        self.fpm = self.enterContext(harness.Process(
            fpm, *self.php_options(), "--nodaemonize", "--allow-to-run-as-root", "-y", settings))
        self.fpm.wait_until(lambda: self.times_ready() == 1, "it was ready")
        return port

    def times_ready(self):
        log = self.scratch / "fpm.log"
        return log.read_text().count("ready to handle connections") if log.exists() else 0

    def start_nginx(self, fpm_port, page):
        self.port = harness.free_port()
        temporary = "".join(f"{kind}_temp_path {kind}; "
                            for kind in ("client_body", "fastcgi", "proxy", "scgi", "uwsgi"))
        settings = self.write("nginx.conf", f"""
daemon off;
pid nginx.pid;
events {{ worker_connections 4000; }}
http {{
    access_log off;
    {temporary}
    server {{
        listen 127.0.0.1:{self.port} backlog=2048;
        location / {{
            fastcgi_pass 127.0.0.1:{fpm_port};
            fastcgi_param SCRIPT_FILENAME {page};
            fastcgi_param SCRIPT_NAME /api/{page.name};
            fastcgi_param REQUEST_METHOD $request_method;
            fastcgi_param REQUEST_URI $request_uri;
            fastcgi_param QUERY_STRING $query_string;
            fastcgi_param REMOTE_ADDR $remote_addr;
        }}
    }}
}}
""")
        nginx = harness.Process(
            "/usr/sbin/nginx", "-p", self.scratch, "-c", settings, "-e", "stderr")
        self.enterContext(nginx).wait_for_port(self.port)

    def send(self, *targets, method="GET", headers=None):
        """Every connection is open, and every request sent, before the first answer is read."""
        connections = [http.client.HTTPConnection("127.0.0.1", self.port, harness.DEADLINE_S)
                       for _ in targets]
        for connection in connections:
            self.addCleanup(connection.close)
            connection.connect()
        for number, (connection, target) in enumerate(zip(connections, targets)):
            fields = {name: value.format(number) for name, value in (headers or {}).items()}
            connection.request(method, target, headers=fields)
        return [connection.getresponse() for connection in connections]

    def statuses(self, *targets, **options):
        """Each response is read to its end, so the script that made it is over."""
        responses = self.send(*targets, **options)
        for response in responses:
            response.read()
        return sorted(response.status for response in responses)
