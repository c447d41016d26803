"""A file whose policies see responses, cookies and networks, and the recipe "Stop a scraper, and
help a customer", behind real gateways: one on a store file, or two with a server each on Redis."""
import itertools
import json
import re
import shlex
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import gateways
import harness
from cli import pages
from gateways import BALANCER, BEHIND_BALANCER
from harness import SOURCE, wait_until
from serve import rig

# With hours for minutes, so that no window closes on a slow machine.
SITE = (SOURCE / "tests/gateways/site.ini").read_text().replace("/min", "/h").replace(
    "[server]", f"[server]\ntrusted_proxies = 127.0.0.1, {BALANCER}")
RECIPE = re.search(r"(?ms)^## Stop a scraper.*?(?=^## )", pages.read("docs/recipes.md"))[0]
SCRAPER = [f"{network}.{host}" for network in ("203.0.113", "192.0.2", "198.18.7")
           for host in range(1, 251)]
OFFICE, STRANGER, MONITOR = "198.18.1.1", "198.18.2.2", "198.51.100.9"


class Story:
    """Visits go to each machine in turn, through a load balancer that names the client."""
    machines = 1

    def open_machines(self, policies: str) -> None:
        if self.machines > 1:
            self.store = f"{self.enterContext(harness.Redis()).url}?timeout=50s"
        ports = []
        for _ in range(self.machines):
            self.open_site(policies, advice=[BEHIND_BALANCER])
            self.config.write_text(self.config.read_text().replace(
                "[server]", f"[server]\nlisten = 127.0.0.1:{self.server.port}"))  # for top
            ports.append(self.port)
        self.ports = itertools.cycle(ports)

    def ask(self, client: str, path: str = "/page", headers: dict | None = None,
            body: bytes = b"") -> int:
        return rig.ask(next(self.ports), "POST" if body else "GET", path,
                       {"X-Forwarded-For": client, **(headers or {})}, body, source=BALANCER).status

    def at_once(self, visits: list[tuple]) -> Counter:
        with ThreadPoolExecutor(8) as pool:
            return Counter(pool.map(lambda visit: self.ask(*visit), visits))

    def wait_for_count(self, client: str, policy: str, count: int) -> None:
        wait_until(lambda: self.server.used(client, policy) == count, f"{policy} to count {count}")

    def test_the_file_holds(self) -> None:
        self.open_machines(SITE)
        for _ in range(6):
            logins = [(OFFICE, "/login", {"X-Answer": 302}, b"right")] * 8
            self.assertEqual(self.at_once(logins), {302: 8})
            self.wait_for_count(OFFICE, "login", 0)
        guesses = [(STRANGER, "/login", {"X-Answer": 401}, b"wrong")] * 30
        self.assertEqual(self.at_once(guesses), {401: 10, 429: 20})

        self.assertEqual(self.at_once([(STRANGER,)] * 30), {200: 30})
        for more, count in (19, 19), (1, 20):
            self.assertEqual(self.at_once([(STRANGER, "/status/404")] * more), {404: more})
            self.wait_for_count(STRANGER, "probes", count)
            self.assertEqual(self.ask(STRANGER), 200 if count < 20 else 429)
        self.assertTrue(self.server.call("peek", "probes", STRANGER).json["blocked"])

        searches = [(f"198.18.3.{i}", "/?s=shoes", {"Cookie": "session=a"}) for i in range(40)]
        self.assertEqual(self.at_once(searches), {200: 30, 429: 10})
        self.assertEqual([self.ask(OFFICE, path, {"Cookie": f"session={session}"})
                          for path, session in [("/?s=a", "b"), ("/?p=1", "a")]], [200, 200])

        crawl = [(f"198.18.4.{i}", "/", {"User-Agent": ["ExampleBot/1", "a spider"][i % 2]})
                 for i in range(70)]
        self.assertEqual(self.at_once(crawl), {200: 60, 429: 10})
        self.assertEqual(self.ask("198.18.4.1", "/", {"User-Agent": "a browser"}), 200)

        self.assertEqual(self.at_once([(MONITOR, *guesses[0][1:])] * 12), {401: 12})
        self.assertEqual(self.server.used(STRANGER, "login"), 10)


class Drill(Story):
    def follow(self, command: str) -> dict:
        """Runs the recipe's lines for that command, and returns the last one's JSON."""
        lines = re.findall(rf"(?m)^sudo ration ({command} .*)", RECIPE)
        self.assertTrue(lines)
        for line in lines:
            words = shlex.split(line.replace("/etc/ration/site.ini", str(self.config)), True)
            output = self.ration("--json", *words).stdout
        return json.loads(output)

    def test_the_recipe_stops_a_scraper_and_helps_a_customer(self) -> None:
        self.open_machines(SITE + pages.blocks(RECIPE, "ini")[0].replace("/min", "/h"))
        self.assertEqual(self.at_once([(address,) for address in SCRAPER]), {200: 750})
        networks = [row["network"] for row in self.follow("top")["networks"][:3]]
        self.assertCountEqual(networks, re.findall(r"ration block (\S+)", RECIPE))
        self.follow("block")
        sample = [(address,) for address in SCRAPER[::25]]
        wait_until(lambda: self.at_once(sample) == {429: 30}, "the blocks to reach every server")

        customer = OFFICE, "/api/orders", {"X-Api-Key": "abc123"}
        self.assertEqual(self.at_once([customer] * 7), {200: 5, 429: 2})

        def standing() -> tuple:
            [api] = [row for row in self.follow("status")["policies"] if row["policy"] == "api"]
            return api["tier"], api["used"], api["remaining"], api["blocked"]

        self.assertEqual(standing(), (None, 5, 0, False))
        self.follow("tier")
        self.assertEqual(standing(), ("pro", 5, 995, False))
        wait_until(lambda: self.at_once([customer] * 4) == {200: 4}, "the tier to reach them")
        self.follow("unblock")
        wait_until(lambda: self.ask(SCRAPER[0]) == 200, "the block to end")


class Nginx(Drill, gateways.Nginx):
    pass


class Caddy(Story, gateways.Caddy):
    pass


class TwoOfNginx(Story, gateways.Nginx):
    machines = 2


class TwoOfCaddy(Drill, gateways.Caddy):
    machines = 2


if __name__ == "__main__":
    unittest.main()
