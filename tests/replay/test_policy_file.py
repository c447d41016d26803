"""ration suggest --policy-file."""
import configparser
import random
import re
import unittest

from logs import ReplayCase, line

SCRAPER, GUESSER, SCANNER, OFFICE = "203.0.113.9", "203.0.113.66", "192.0.2.66", "192.0.2.200"


def shop(success=302, failure=200):
    """Two hours of 200 visitors and an office, and of four kinds of abuse."""
    chance = random.Random(1)
    hits = [(f"198.18.{visitor}.1", start + chance.randrange(90), page, 200)
            for visitor in range(200) for start in [chance.randrange(7200)]
            for page in ("GET /", "GET /static/a.css", "GET /search?q=a", "GET /api/v1/orders/7")]
    hits += [(OFFICE, 10 * i, "POST /user/login", success) for i in range(48)]
    hits += [(GUESSER, 100 + 2 * i, "POST /user/login", failure) for i in range(40)]
    hits += [(SCANNER, 3000 + i, f"GET /old{i % 30}.php", 404) for i in range(50)]
    hits += [(SCRAPER, 4000 + i // 10, f"GET /search/{i}", 200) for i in range(400)]
    hits += [(f"198.51.100.{i % 250}", 5000 + i // 20, "GET /", 200) for i in range(500)]
    return "".join(line(client, second, request=request, status=status)
                   for client, second, request, status in sorted(hits, key=lambda hit: hit[1]))


class PolicyFile(ReplayCase):
    def suggest(self, content, *options, reading=()):
        """The file's sections, once it has passed a check and a replay has borne it out."""
        self.text = self.ration("suggest", "--policy-file", self.write("log", content), *options,
                                *reading).stdout
        self.assertEqual(self.ration("check", self.write("site.ini", self.text)).stderr, "")
        summary = self.replay(content, "--config", "site.ini", *reading)
        self.assertEqual((summary["refused"], summary["left_out"]), (0, []))
        self.assertEqual(
            re.findall(r"(?s)\[policy (\S+)\].*?refused (\d+) of (\d+)", self.text),
            [(row["policy"], str(row["refused"]), str(row["requests"]))
             for row in summary["policies"] if row["shadow"]])
        sections = configparser.ConfigParser(interpolation=None)
        sections.read_string(self.text)
        return sections

    def refused_by(self, policy):
        section = self.text.split(f"[policy {policy}]")[1].split("\n\n")[0]
        return re.findall(r"(?m)^#   (\S+) \(", section)

    def test_each_kind_of_abuse_gets_a_policy_that_spares_the_visitors(self):
        sections = self.suggest(shop())
        self.assertEqual(
            {name[7:]: (sections[name]["match"], self.refused_by(name[7:]))
             for name in sections if name.startswith("policy ")},
            {"site": ("/*", [SCRAPER]), "login": ("POST /user/login", [GUESSER]),
             "probes": ("/*", [SCANNER]), "search": ("/search/*", [SCRAPER]),
             "api-v1-orders": ("/api/v1/orders/*", []),
             "networks": ("/*", ["198.51.100.0/24", "203.0.113.0/24"])})
        self.assertIn("networks:\n#   198.51.100.0/24 (500 requests, 250 clients)\n", self.text)
        self.assertEqual(sections["server"]["access_log"], str(self.scratch / "log"))

    def test_a_policy_that_is_switched_on_refuses_what_its_comment_says(self):
        self.suggest(shop())
        for name, refused in re.findall(r"(?s)\[policy (\S+)\].*?refused (\d+)", self.text):
            edited = re.sub(rf"(?s)(\[policy {name}\].*?)shadow = on\n", r"\1", self.text)
            summary = self.ration_json("replay", "--config", self.write("on.ini", edited), "log")
            self.assertEqual(summary["refused"], int(refused), name)

    def test_only_a_status_that_means_success_is_refunded(self):
        for success, failure, refund in (302, 200, "3xx"), (200, 401, "2xx, 3xx"), (200, 200, None):
            self.assertEqual(self.suggest(shop(success, failure))["policy login"].get("refund"),
                             refund)

    def test_a_pipe_gives_the_same_but_for_the_path_of_the_log(self):
        self.suggest(shop())
        piped = self.ration("suggest", "--policy-file", input=shop()).stdout
        self.assertEqual(piped, re.sub("(?m)^access_log.*",
                                       "# access_log = /var/log/nginx/access.log", self.text))
        self.ration("check", self.write("piped.ini", piped))

    def test_the_file_tells_clients_apart_as_the_options_did(self):
        content = re.sub(r"(?m)^(\S+)", r"\1, 10.0.0.2", shop())
        self.write("old.ini", "[server]\ntrusted_proxies = 10.0.0.0/8\n[policy p]\nlimits = 1/s\n")
        for option in "--trusted-proxies=10.0.0.0/8", "--trusted-proxies=1", "--config=old.ini":
            self.suggest(content, option, "--ipv6-prefix=56")
            self.assertEqual(self.refused_by("site"), [SCRAPER])
            self.assertIn("\nipv6_prefix = 56\n", self.text)

    def test_a_given_format_is_passed_on_to_the_server(self):
        given = '$remote_addr - - [$time_local] "$request" $status'
        self.suggest(shop(), reading=["--format", given])
        self.assertIn(given, self.ration("check", "site.ini").stdout.replace('\\"', '"'))

    def test_what_clients_ask_for_cannot_write_settings(self):
        paths = ["/a,/*", "/login;x", "/login#", "/../login", "/x./y", "/%0Ashadow=off", "/\x1b[2J",
                 "/site", "/-", "/?s=1", "/" + "login" * 100]
        for path in paths:
            with self.subTest(path):
                self.suggest("".join(line("a", 0, request=f"POST {path}", status=status) * 30
                                     for status in (200, 404)))
                self.assertRegex(self.text, r"\A[\n -~]+\Z")

    def test_it_says_what_it_cannot_do(self):
        self.assert_fails("has no paths", "suggest", "--policy-file", "--format=$remote_addr $msec",
                          input="192.0.2.1 1709251080")
        self.assert_fails("leave out --match", "suggest", "--policy-file", "--match=/a")


if __name__ == "__main__":
    unittest.main()
