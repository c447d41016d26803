"""Logs that nginx, Caddy and HAProxy wrote just now."""
import http.client
import unittest

import harness
from logs import ReplayCase

NGINX_FORMAT = "$hostname $msec|$remote_addr|$http_x_forwarded_for|$request"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    log_format main '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
                    '"$http_referer" "$http_user_agent" "$http_x_forwarded_for"';
    log_format json escape=json '{"time_iso8601":"$time_iso8601","remote_addr":"$remote_addr",'
        '"request":"$request","http_user_agent":"$http_user_agent",'
        '"http_x_forwarded_for":"$http_x_forwarded_for"}';
    log_format own 'FORMAT';
    server {
        listen 127.0.0.1:PORT;
        access_log main.log main; access_log json.log json; access_log own.log own;
        return 204;
    }
}
""".replace("FORMAT", NGINX_FORMAT)

CADDY = """
{
    admin off
}
http://:PORT {
    bind 127.0.0.1
    log {
        output file caddy.log
        format STYLE
    }
    respond 204
}
"""

HAPROXY = """
frontend www
    mode http
    timeout client 1m
    bind 127.0.0.1:PORT
    log stdout format STYLE local0
    option httplog
    option dontlognull
    capture request header User-Agent len 40
    capture request header X-Forwarded-For len 50
    http-request return status 204
"""

REQUESTS = [("2001:db8::7", "/pay"), ("192.0.2.9", "/pay"), ("2001:db8::7", "/"),
            ("2001:db8::7", '/pay?q="x"')]


class Servers(ReplayCase):
    def serve(self, config, command, read_log, **options):
        """Sends the requests to the server, and returns its log once all are in it."""
        port = harness.free_port()
        self.write("config", config.replace("PORT", str(port)))
        with harness.Process(*command.split(), cwd=self.scratch, **options) as server:
            server.wait_for_port(port)
            for client, target in REQUESTS:
                connection = http.client.HTTPConnection("127.0.0.1", port)
                connection.request("GET", target, headers={
                    "X-Forwarded-For": client, "User-Agent": 'An "odd" \\ agent [1]'})
                self.assertEqual(connection.getresponse().status, 204)
                connection.close()
            server.wait_until(lambda: read_log(server).count("GET") == len(REQUESTS), "the log")
            return read_log(server)

    def assert_read(self, content, name, *options):
        summary = self.replay(content, "1/h", "--match", "GET /pay", *options)
        self.assertEqual((summary["format"], summary["requests"], summary["most_refused"]),
                         (name, 3, [{"client": "2001:db8::7", "accepted": 1, "refused": 1}]))

    def text_of(self, name):
        path = self.scratch / name
        return path.read_text() if path.exists() else ""

    def test_nginx(self):
        own = self.serve(NGINX, f"nginx -e stderr -p {self.scratch} -c config",
                         lambda server: self.text_of("own.log"))
        self.assert_read(own, "as given", "--format", NGINX_FORMAT)
        self.assert_read(self.text_of("main.log"), "Common or Combined")
        self.assert_read(self.text_of("json.log"), "nginx JSON")

    def test_caddy(self):
        homes = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(self.scratch))
        for style, name in ("json", "Caddy JSON"), ("console", "Caddy JSON in console form"):
            self.write("caddy.log", "")
            self.assert_read(self.serve(CADDY.replace("STYLE", style),
                                        "caddy run --adapter caddyfile --config config",
                                        lambda server: self.text_of("caddy.log"), env=homes), name)

    def test_haproxy(self):
        for style, name in (("raw", "HAProxy"), ("rfc3164", "HAProxy in syslog"),
                            ("rfc5424", "HAProxy in RFC 5424 syslog")):
            with self.subTest(style):
                self.assert_read(self.serve(HAPROXY.replace("STYLE", style),
                                            "haproxy -db -n 100 -f config", harness.Process.output),
                                 name)


if __name__ == "__main__":
    unittest.main()
