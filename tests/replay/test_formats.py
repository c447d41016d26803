"""The same requests, as different servers write them."""
import json
import unittest
from datetime import datetime, timedelta, timezone

from logs import START, ReplayCase, line

# Under 2/min the first client is refused once. It is too if only POST /pay counts, under 1/min.
REQUESTS = [("192.0.2.9", 0, "POST", "/pay"), ("2001:db8::7", 1, "GET", "/pay"),
            ("192.0.2.9", 30, "GET", "/"), ("2001:db8::7", 58, "GET", "/help"),
            ("192.0.2.9", 59, "POST", "/pay"), ("192.0.2.9", 120, "POST", "/pay")]

CLF = '[{clf}] "{method} {path}?n=1 HTTP/1.1" 200 5'
COMBINED = "{ip} - - " + CLF + ' "-" "Agent/1.0 (X11; 198.51.100.1)"'
HAPROXY = ("{ip}:4011 [{haproxy}] www~ app/web1 0/0/-1/2/+3 200 +512 - - ---- 1/1/0/0/0 0/0 "
           '{{shop.example|Agent 1}} "{method} {path} HTTP/1.1"')
ELB = ("{iso_us} app/shop/0a1b {ip}:2817 10.0.0.1:80 0.001 -1 -1 200 - 34 366 "
       '"{method} https://shop.example:443{path}?n=1 HTTP/2.0" "Agent 1" - -')
IIS = ("#Software: Microsoft Internet Information Services 10.0\n#Version: 1.0\n"
       "#Date: 2024-02-29 23:58:00\n#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query "
       "s-port cs-username c-ip cs(User-Agent) sc-status")
CLOUDFRONT = ("#Version: 1.0\n#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) "
              "cs-uri-stem sc-status cs(Referer) cs(User-Agent) cs-uri-query x-host-header")
CADDY = ('{{"level":"info","ts":TS,"logger":"http.log.access.log0","request":{{ADDRESS,'
         '"method":"{method}","host":"shop.example","uri":"{path}?n=1",'
         '"headers":{{"Accept":["*/*"],"Cookie":[]}}}},"status":200}}')
ENVOY = ('[{iso_us}] "{method} {path}?n=1 HTTP/2" 200 - 0 5 14 - "{ip}" "Agent 1" "5d2e" '
         '"shop.example" "10.1.0.7:8000"')
ISTIO = ('[{iso_us}] "{method} {path} HTTP/1.1" 200 - via_upstream - "-" 0 5 4 4 "LIST" "Agent 1" '
         '"5d2e" "shop.example" "10.1.0.7:80" outbound|80||web 10.1.0.2:3 10.1.0.2:80 '
         "PEER:4011 - default")
PROXY_MANAGER = ('[{clf}] - 502, 200 200 - {method} https shop.example "{path}?n=1" [Client {ip}] '
                 '[Length 5] [Gzip -] [Sent-to 10.1.0.7] "Agent 1" "-"')


def caddy(time="{unix}.25", address='"remote_ip":"{ip}"'):
    return CADDY.replace("TS", time).replace("ADDRESS", address)


# The name that the summary gives, whether the host is logged, and the lines; a head comes first.
KNOWN = [
    ("Common or Combined", False, "{ip} - - " + CLF),
    ("Common or Combined", False, "{ip} ident carol " + CLF),
    ("Common or Combined", False, "{ip} - carol ann " + CLF),
    ("Common or Combined", False, "{ip} " + CLF),
    ("Common or Combined", False, "{ip} - [{ip}] - - " + CLF),
    ("Common or Combined", False, COMBINED),
    ("Common or Combined", False, COMBINED.replace("{clf}", "{iso}")),
    ("Common or Combined", False, COMBINED + ' 17 "shop@file" "http://10.0.0.5:80" 3ms'),
    ("Common or Combined", False, COMBINED + " 310 0.004 [shop-80] [] 10.1.0.4:80 5 0.004 200 9f"),
    ("Common or Combined after a virtual host", True, "shop.example:443 " + COMBINED),
    ("Common or Combined after a virtual host", True,
     "shop.example " + COMBINED.replace("] ", "] (0 s) ")),
    ("Common or Combined after a virtual host", True, "shop.example {ip} - " + CLF),
    ("Common or Combined after a virtual host", False, "203.0.113.1:80 " + COMBINED),
    ("Common or Combined after a virtual host and a dash", True, "shop.example - " + COMBINED),
    ("Common or Combined after a forwarded list", False, '"-" ' + COMBINED),
    ("Common or Combined in syslog", False, "Mar  1 09:00:00 web nginx: " + COMBINED),
    ("HAProxy", False, HAPROXY),
    ("HAProxy in syslog", False, "Mar  1 09:00:00 10.0.0.3 haproxy[812]: " + HAPROXY),
    ("HAProxy in syslog", False, "2024-03-01T09:00:00.1+01:00 lb haproxy[812]: " + HAPROXY),
    ("HAProxy in RFC 5424 syslog", False, "<134>1 {iso} lb haproxy 812 - - " + HAPROXY),
    ("Envoy", True, ENVOY),
    ("Istio", True, ISTIO.replace("LIST", "-").replace("PEER", "{bracketed}")),
    ("Envoy JSON", True,
     '{{":authority":"shop.example","downstream_remote_address":"{bracketed}:4011",'
     '"method":"{method}","response_code":200,"start_time":"{iso_us}","upstream_host":null,'
     '"x-envoy-origin-path":"{path}?n=1","x-forwarded-for":"{ip}"}}'),
    ("Envoy JSON", True,
     '{{"authority":"shop.example","method":"{method}","path":"{path}?n=1","response_code":"200",'
     '"start_time":"{iso_us}","x_forwarded_for":"{ip}","user_agent":null}}'),
    ("Nginx Proxy Manager", True, PROXY_MANAGER),
    ("Nginx Proxy Manager after a redirect", True, PROXY_MANAGER.replace("502,", "404 :")),
    ("Nginx Proxy Manager without an upstream", True,
     PROXY_MANAGER.replace("- 502, 200 ", "").replace("[Sent-to 10.1.0.7] ", "")),
    *[("Caddy JSON in console form", True,
       time + "\t\x1b[34mINFO\x1b[0m\thttp.log.access.log0\thandled request\t"
       + caddy().replace('"ts":{unix}.25,', "")) for time in ("{wall}.250", "{scientific}")],
    ("nginx JSON", False, '{{"time":"{iso}","ip":"{ip}","method":"{method}","url":"{path}",'
     '"statusCode":200}}'),
    ("nginx JSON", True, '{{"time":"{iso}","remote_addr":"","x-forward-for":"{ip}","status":200,'
     '"vhost":"shop.example","path":"{path}","request_query":"-","method":"{method}"}}'),
    ("AWS Classic Load Balancer", True, ELB),
    ("AWS Application Load Balancer", True, "h2 " + ELB + ' arn:aws:x "Root=1" "10.0.0.1:80"'),
    ("Amazon S3", False, "7d3e shop [{clf}] {ip} - 3E57 REST.GET.OBJECT a/b "
     '"{method} {path} HTTP/1.1" 200 - 5 5 9 8 "-" "Agent 1" - aGk= SigV4'),
    ("W3C", False, IIS, "{date} {time} 10.0.0.9 {method} {path} n=1 443 - {ip} Agent+1 200"),
    ("W3C", True, CLOUDFRONT,
     "{date}\t{time}\tFRA56\t5\t{ip}\t{method}\td1.example\t{path}\t200\t\tAgent 1\t-\t"
     "shop.example"),
    ("W3C", True, "#Fields:  date-local time-local cs(User-Agent) c-ip cs-method cs-uri sc-status",
     '"{date}" "{time}.363" "Agent 1" "{ip}" {method} "shop.example{path}" 200'),
    ("Caddy JSON", True, caddy()),
    ("Caddy JSON", True, caddy(address='"remote_ip":"10.0.0.2","client_ip":"{ip}"')),
    ("Caddy JSON", True, caddy(address='"remote_addr":"{bracketed}:4011"')),
    *[("Caddy JSON", True, caddy(time)) for time in
      ("{unix}250.5", "{unix}250000000", '"{iso_us}"', '"{clf}"', '"{wall}.250"')],
    ("Traefik JSON", True,
     '{{"ClientAddr":"10.0.0.2:4011","ClientHost":"{ip}","RequestHost":"shop.example",'
     '"RequestMethod":"{method}","RequestPath":"{path}?n=1","StartUTC":"{iso_us}",'
     '"DownstreamStatus":200,"time":"2030-01-01T00:00:00Z"}}'),
    ("nginx JSON", False,
     '{{"time_local":"{clf}","remote_addr":"{ip}","request":"{method} {path} HTTP/1.1",'
     '"status":"200"}}'),
    ("nginx JSON", True, '{{"@timestamp":"{iso}","remote_addr":"{ip}","request_time":0.1,'
     '"request_method":"{method}","http_host":"shop.example","uri":"{path}","args":"",'
     '"status":200}}'),
]

GIVEN = {
    "$hostname $msec|$remote_addr|$request": "web1 {unix}.250|{ip}|{method} {path} HTTP/1.1",
    r'$time_iso8601\t${remote_addr}\t\"$request\"': '{iso}\t{ip}\t"{method} {path} HTTP/2.0"',
    "$time_local $request $status $remote_addr": "{clf} {method} {path} HTTP/1.1 200 {ip}",
    "$date $time $remote_addr:$remote_port $request_method $scheme://$host$uri$is_args$args":
        "{date} {time} {ip}:4011 {method} https://shop.example{path}?n=1",
    '"$http_user_agent" $upstream_addr $remote_addr [$time_local] "$request"':
        '"a \\" b" 10.0.0.5:80, 10.0.0.6:80 {ip} [{clf}] "{method} {path} HTTP/1.1" and more',
    '$http_x_forwarded_for - [$time_local] "$request"':
        '{ip}, 127.0.0.1 - [{clf}] "{method} {path} HTTP/1.1"',
    '{"ip":"$remote_addr","when":"$time_iso8601","what":"$request"}':
        '{{"ip":"{ip}","when":"{iso}","what":"{method} {path} HTTP/1.1"}}',
}

FORWARDED = [
    (ENVOY.replace("{ip}", "198.51.100.{n}, {ip}, 10.0.0.2"),),
    (ISTIO.replace("LIST", "{ip},10.0.0.2").replace("PEER", "10.0.0.2"),),
    *[(HAPROXY.replace("{ip}", "10.0.0.2").replace("{{shop.example|Agent 1}}", captured),)
      for captured in ("{{{ip}}}", "{{shop.example|198.51.100.{n}, {ip}|Agent 1}} {{10.0.0.7}}",
                       "{{{ip}, 10.0.0.3|203.0.113.1}}")],
    ("unknown, 198.51.100.{n}, {ip}, 10.0.0.2 - - " + CLF,),
    ("shop.example 198.51.100.{n},{ip},10.0.0.2 - - " + CLF,),
    ('"198.51.100.{n}, {ip}" 10.0.0.2 - - ' + CLF,),
    ("10.0.0.2 - - " + CLF + ' "-" "Agent" "198.51.100.{n}, {ip}, 10.0.0.3"',),
    ("10.0.0.2 - - " + CLF + ' "-" "Agent" "{bracketed}:4011" rt=0.1 "10.0.0.5:80"',),
    ("10.0.0.2 - - " + CLF + ' "-" "Agent" 0.004 "{ip}"',),
    ("10.0.0.2 - - " + CLF + ' "-" "Agent" 198.51.100.{n}, {ip}',),
    ("10.0.0.2 - - " + CLF + ' "198.51.100.{n}, {ip}"',),
    ("10.0.0.2 - - " + CLF + " 198.51.100.{n}, {ip}",),
    ("10.0.0.2 - - " + CLF + ' 0.004 "{ip}"',),
    ("#Fields: date time c-ip X-Forwarded-For", "{date} {time} 10.0.0.2 198.51.100.{n},+{ip}"),
    ("#Fields: date time c-ip x-forwarded-for", "{date}\t{time}\t10.0.0.2\t198.51.100.{n},%20{ip}"),
    ('{{"msec":"{unix}.000","remote_addr":"10.0.0.2","http_x_forwarded_for":"{ip}"}}',),
    ('{{"ts":{unix},"request":{{"remote_ip":"10.0.0.2",'
     '"headers":{{"X-Forwarded-For":["198.51.100.{n}","{ip}"]}}}}}}',),
]


TIME = "2030-01-01T00:00:00.123456789Z"


def docker(piece, stream="stdout"):
    return json.dumps({"log": piece, "stream": stream, "time": TIME})


# Each turns a line into one or more.
WRAPPERS = {
    "runtime": lambda text: f"{TIME} stdout F {text}",
    "runtime, in pieces": lambda text: "".join(
        f"{TIME} stdout P {text[at:at + 7]}\r\n{TIME} stderr F \n" for at in range(0, len(text), 7)
    ) + f"{TIME} stdout F",
    "json-file": lambda text: docker(text + "\r\n"),
    "json-file, in pieces": lambda text: "\n".join(
        [docker(text[:20]), docker("\n", "stderr"), docker(text[20:] + "\n")]),
    "a shipper": lambda text: json.dumps(
        {"time": TIME, "stream": "stdout", "_p": "F", "log": text}),
    "the journal": lambda text: json.dumps({"_PID": "7", "MESSAGE": text}),
    "compose": lambda text: f"web-1  | {text}",
    "compose, in colour with times": lambda text: f"\x1b[36mweb-1  | \x1b[0m{TIME} {text}",
    "older compose": lambda text: f"\x1b[33mweb_1 |\x1b[0m {text}",
    "a terminal": lambda text: f"\x1b[32m{text}\x1b[0m",
    "kubectl": lambda text: f"[pod/web-5d/nginx] {TIME} {text}",
    "syslog": lambda text: f"<190>Mar  1 09:00:00 web docker/5d2e[812]: {text}\0",
    "rsyslog": lambda text: f"2024-03-01T09:00:00.1+01:00 web nginx: {text}",
    "RFC 5424": lambda text: f'<134>1 {TIME} web nginx - - [a b="\\] c"][d] \ufeff{text}',
}

MESSAGES = [
    '2024/02/29 23:58:00 [error] 7#7: *1 open() "/x" failed (2: No such file), client: 192.0.2.9, '
    'server: _, request: "GET /x HTTP/1.1", host: "shop.example"',
    "[Thu Feb 29 23:58:00.123456 2024] [core:error] [pid 7:tid 8] [client 192.0.2.9:4011] AH00126",
    "/docker-entrypoint.sh: Configuration complete; ready for start up",
    "[2024-02-29 23:58:00.123][1][info][main] [source/server/server.cc:9] starting",
    "[2024-02-29 23:58:00 +0000] [1] [INFO] Listening at: http://0.0.0.0:8000 (1)",
    "WARN [2024-02-29T23:58:00Z] the pool is full",
    '{"level":"debug","ts":1709251080.1,"msg":"no certificate","remote_ip":"192.0.2.9"}',
    '2024/02/29 23:58:00.000\tERROR\thttp.log.error\trefused\t'
    '{"request":{"remote_ip":"192.0.2.9"}}',
]


def wrapped(wrap, content):
    return "".join(wrap(text) + "\n" for text in content.splitlines())


def written(*head_and_pattern):
    *lines, pattern = head_and_pattern
    for number, (ip, second, method, path) in enumerate(REQUESTS):
        utc = START + timedelta(seconds=second)
        local = utc.astimezone(timezone(timedelta(minutes=-570)))
        lines.append(pattern.format(
            ip=ip, bracketed=f"[{ip}]" if ":" in ip else ip, method=method, path=path, n=number,
            clf=f"{local:%d/%b/%Y:%H:%M:%S %z}", iso=local.isoformat(), unix=int(utc.timestamp()),
            iso_us=f"{utc:%FT%T}.250000Z", haproxy=f"{utc:%d/%b/%Y:%T}.250",
            scientific=f"{utc.timestamp() + 0.25:.12e}",
            wall=f"{utc:%Y/%m/%d %T}", date=f"{utc:%F}", time=f"{utc:%T}"))
    return "\n".join(lines) + "\n"


class Formats(ReplayCase):
    def assert_read(self, content, *options):
        done = self.ration("replay", "2/min", "--json", *options, input=content)
        self.assertEqual(done.stderr, "")
        summary = json.loads(done.stdout)
        self.assertEqual((summary["requests"], summary["clients"]), (6, 2))
        self.assertEqual(summary["most_refused"],
                         [{"client": "192.0.2.9", "accepted": 3, "refused": 1}])
        self.assertEqual(summary["timeline"][0]["from"], "2024-02-29T23:58:00Z")
        return summary["format"]

    def assert_routes(self, content, pattern, *options):
        self.assertEqual(self.counts(content, "1/min", "--match", pattern, *options), [2, 1, 0, 1])

    def test_known_formats_need_no_option(self):
        for name, has_host, *lines in KNOWN:
            with self.subTest(lines[-1]):
                self.assertEqual(self.assert_read(written(*lines)), name)
                self.assert_routes(written(*lines),
                                   "POST shop.example/pay" if has_host else "POST /pay")

    def test_every_format_has_the_status(self):
        self.write("p.ini", "[policy p]\nmatch = /*\nlimits = 1/h\nrefund = 200\n")
        files = [self.write(str(number), written(*lines))
                 for number, (_, _, *lines) in enumerate(KNOWN)]
        policy = self.ration_json("replay", "--config=p.ini", *files)["policies"][0]
        self.assertEqual((policy["accepted"], policy["refused"]), (6 * len(KNOWN), 0))

    def test_every_format_is_read_in_every_wrapper(self):
        for name, wrap in WRAPPERS.items():
            with self.subTest(name):
                files = [self.write(str(number), wrapped(wrap, written(*lines)))
                         for number, (_, _, *lines) in enumerate(KNOWN)]
                summary = self.ration_json("replay", "1/h", "--match", "POST /pay", *files)
                self.assertEqual(
                    [summary[name] for name in ("requests", "unmatched", "skipped", "clients")],
                    [3 * len(KNOWN), 3 * len(KNOWN), 0, 1])
                self.assertEqual(summary["timeline"][-1]["from"], "2024-03-01T00:00:00Z")
                self.assert_read(wrapped(wrap, written("{ip}|{unix}")),
                                 "--format", "$remote_addr|$msec")

    def test_a_given_format_may_include_the_wrapper(self):
        self.assert_read(written("web-1 | {ip} {unix}"), "--format", "$name | $remote_addr $msec")

    def test_messages_among_the_requests_are_skipped(self):
        content = "\n".join(MESSAGES * 7) + "\n" + written(COMBINED)
        for name, wrap in {"none": str, **WRAPPERS}.items():
            with self.subTest(name):
                self.assertEqual(self.counts(wrapped(wrap, content)), [5, 1, 7 * len(MESSAGES), 2])

    def test_a_line_whose_last_piece_never_came_counts(self):
        self.assertEqual(self.counts(f"{TIME} stdout P {line('192.0.2.9', 0)}"), [1, 0, 0, 1])

    def test_json_without_a_time_has_its_wrappers(self):
        summary = self.replay(f'{TIME} stdout F {{"ip":"192.0.2.9","path":"/"}}')
        self.assertEqual(summary["timeline"][0]["from"], "2030-01-01T00:00:00Z")

    def test_bytes_that_are_no_utf_8_do_not_hide_a_json_line(self):
        content = written('{{"time":"{iso}","ip":"{ip}","user_agent":"\xff"}}').encode("latin-1")
        self.assertEqual(self.counts(content), [5, 1, 0, 2])

    def test_a_captured_host_that_is_an_address_is_not_the_client(self):
        content = written(HAPROXY.replace("{ip}", "127.0.0.1").replace("shop.example", "{ip}"))
        self.assert_read(content.replace("|Agent 1", "|203.0.113.1").replace("203.0.113.1", "a", 1))

    def test_a_network_load_balancer_logs_connections(self):
        self.assert_read(written("tls 2.0 {date}T{time} net/shop/0a g3 {ip}:5134 10.0.0.1:443 5 2"))

    def test_other_formats_are_given_as_nginx_writes_them(self):
        for given, pattern in GIVEN.items():
            with self.subTest(given):
                self.assertEqual(self.assert_read(written(pattern), "--format", given), "as given")
                self.assert_routes(written(pattern), "POST /pay", "--format", given)

    def test_a_bad_format_is_explained(self):
        faults = {"%h %l %u %t": "it has no client", " - [] ": "in single quotes",
                  "$remote_addr $request": "it has no time", "$remote_addr $ $msec": "no name",
                  "$msec$remote_addr": "nothing between them", "$a " * 129: "over 128",
                  "x" * 4097: "over 4096",
                  "$remote_addr|$msec": "does not fit --format"}
        for given, words in faults.items():
            self.assert_fails(words, "replay", "2/min", "--format", given, input=written(COMBINED))

    def test_each_file_has_its_own_format_and_may_change_it(self):
        self.write("iis", written(IIS, "{date} {time} - GET / - 443 - {ip} - 200")
                   + written("#Fields: c-ip date time", "{ip} {date} {time}"))
        self.write("nginx", written(COMBINED) + written("shop.example " + COMBINED))
        summary = self.ration_json("replay", "2/min", "iis", "nginx")
        self.assertEqual([summary[name] for name in ("requests", "clients", "format")], [
            24, 2, "W3C, Common or Combined, Common or Combined after a virtual host"])

    def test_a_client_that_is_in_doubt_is_an_error_that_shows_the_line(self):
        for front in ("10.0.0.2 {ip} - -", "{ip} - 10.0.0.2 - -", "shop.example:443 - -",
                      "web1 shop.example {ip} - -", "shop.example a.example - -",
                      "10.0.0.2 | {ip} - -", "shop.example|{ip} - -", "access.log:{ip} - -",
                      "shop.example ({ip}) -", "{ip} shop.example - -"):
            with self.subTest(front):
                content = written(front + " " + CLF)
                done = self.assert_fails("--format '", "replay", "2/min", input=content)
                self.assertIn("line 1: more than one of its fields", done.stderr)
                self.assertIn(content.splitlines()[0], done.stderr)

    def test_a_name_is_not_the_client_when_an_address_follows(self):
        for pattern in ('shop.example - - [{clf}] {ip} "GET / HTTP/1.1" 200 5',
                        "shop.example - - " + CLF + ' "-" "Agent" "{ip}"',
                        "web{n} - - " + CLF + " {ip}",
                        "web{n} - - " + CLF + ' "-" "Agent" {bracketed}:4011',
                        "web{n} - - " + CLF + ' "-" "Agent" 0.004 {ip} TLSv1.3',
                        "web{n} - - " + CLF + ' "-" "Agent" client="{ip}" rt=0.004'):
            with self.subTest(pattern):
                self.assert_fails("--format", "replay", "2/min", input=written(pattern))

    def test_a_name_is_the_client_when_no_address_follows(self):
        content = written("pc{n}.example - - " + CLF + ' "-" "Chrome/120.0.0.0" rt=0.004 TLSv1.3')
        self.assertEqual(self.counts(content), [6, 0, 0, 6])

    def test_a_few_plain_lines_do_not_save_a_log_that_is_in_doubt(self):
        content = line("10.0.0.2", 0, user="- - -") + written("10.0.0.2 - {ip} - - " + CLF)
        self.assert_fails("line 2: more than one", "replay", "2/min", input=content)

    def test_named_fields_without_a_client_are_an_error(self):
        for lines in (("#Fields: date time s-ip", "{date} {time} {ip}"),
                      ('{{"time":"{iso}","who":"{ip}"}}',),
                      ('{{"time":"{iso}","remote_addr":"shop.example"}}',)):
            self.assert_fails("no client's address", "replay", "2/min", input=written(*lines))

    def test_one_name_for_all_requests_gets_a_warning(self):
        self.assertIn("6 of 6 requests come from shop.example; if that is the server's name",
                      self.notes(written("shop.example - - " + CLF)))

    def test_among_virtual_hosts_a_bare_address_is_one_too(self):
        content = "".join(f"{host} {line('192.0.2.9', 0)}"
                          for host in ("shop.example", "203.0.113.1", "_", "-"))
        self.assertEqual(self.counts(content), [2, 2, 0, 1])

    def test_what_a_server_logs_besides_requests_is_skipped(self):
        others = {
            HAPROXY: "192.0.2.9:4011 [29/Feb/2024:23:58:00.250] www/1: SSL handshake failure",
            caddy(): written(caddy()).splitlines()[0].replace("log.access", "log.error"),
            "7d3e shop [{clf}] {ip} - 3E57 REST.GET.OBJECT a \"GET /a HTTP/1.1\"":
                "7d3e shop [29/Feb/2024:23:58:00 +0000] - AmazonS3 3E57 S3.EXPIRE.OBJECT a \"-\"",
        }
        for pattern, other in others.items():
            self.assertEqual(self.counts(written(pattern) + (other + "\n") * 7), [5, 1, 7, 2])

    def test_dates_agree_with_the_calendar(self):
        for day in "1970-01-02", "2000-02-29", "2023-12-31", "2100-03-01", "2024-01-31":
            time = datetime.fromisoformat(day + "T23:59:59")
            for stamp in f"{time:%FT%T}Z", f"{time:%d/%b/%Y:%T} +0000".upper():
                summary = self.replay(f'192.0.2.9 - - [{stamp}] "GET /"')
                self.assertEqual(summary["timeline"][0]["from"], f"{day}T23:59:59Z")
        for stamp in ("2100-02-29T00:00:00Z", "2024-04-31T00:00:00Z", "2024-13-01T00:00:00Z",
                      "2024-01-01T24:00:00Z", "2024-01-01T00:00:00+2400", "01/02/2024:00:00:00 Z"):
            self.assert_fails("no time", "replay", "2/min", input=f"192.0.2.9 - - [{stamp}]")

    def test_fractions_of_a_second_count(self):
        content = "".join(f"1709251080.{ms} 192.0.2.9\n" for ms in ("100", "599", "6"))
        self.assertEqual(self.counts(content, "1/500ms", "--format", "$msec $remote_addr"),
                         [2, 1, 0, 1])

    def test_a_forwarded_list_is_read_from_the_right_behind_trusted_proxies(self):
        self.write("p.ini", "[server]\ntrusted_proxies = 10.0.0.0/8\nipv6_prefix = 128\n"
                            "[policy p]\nlimits = 2/min\n")
        for lines in FORWARDED:
            with self.subTest(lines[-1]):
                content = written(*lines)
                self.assert_read(content, "--trusted-proxies", "10.0.0.0/8")
                self.assertEqual(self.counts(content, "--config=p.ini", "--policy=p"), [5, 1, 0, 2])
                self.assertRegex(self.notes(content), "6 of 6 .* --trusted-proxies 10.0.0.2\n")

    def test_the_option_overrides_the_file_and_loopback_is_trusted_by_default(self):
        self.write("p.ini", "[policy p]\nlimits = 2/min\n")
        content = written("{ip}, 127.0.0.1 - - " + CLF)
        self.assert_read(content)
        self.assertEqual(self.counts(content, "--config=p.ini", "--policy=p",
                                     "--trusted-proxies=none"), [3, 3, 0, 1])
        self.assert_fails("--trusted-proxies: ", "replay", "2/min", "--trusted-proxies=x", "log")

    def test_neither_an_agent_nor_an_upstream_is_taken_for_a_forwarded_address(self):
        for rest in (' "-" "198.51.100.{n}"', ' "198.51.100.{n}" "-"',
                     ' "-" "Agent" 0.1 "198.51.100.{n}:80"'):
            self.assert_read(written("{ip} - - " + CLF + rest), "--trusted-proxies=0.0.0.0/0")

    def test_proxies_are_pointed_out(self):
        two = "".join(line(client, 0) for client in ["172.31.0.1"] * 5 + ["fd00::1"] * 4 + ["a"])
        self.assertIn("9 of 10 requests come from a private address", self.notes(two))
        self.assertIn("--trusted-proxies 172.31.0.1,fd00::1\n", self.notes(two))
        self.assertIn("say with --format where $http_x_forwarded_for stands",
                      self.notes(two, "2/min", "--trusted-proxies", "172.31.0.1,fd00::1"))
        self.assertEqual(self.notes(two + line("172.32.0.1", 0)), "")
        public = written("{ip}, 203.0.113.{n} - - " + CLF)
        self.assertIn("6 of 6 requests have a forwarded address", self.notes(public))


if __name__ == "__main__":
    unittest.main()
